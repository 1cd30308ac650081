"""Text to a tree-sitter tree, and the tree's words back to the text a program would get."""

import re
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser

from .model import TooComplex

MAX_SYNTAX_BYTES = 32 * 1024
MAX_DOCUMENT_LOOKALIKES = 8
MAX_DOCUMENTS = 100
MAX_PIPES = 1000


def _grammar() -> Language:
    """Load only the compiled module: its package imports importlib.resources, too slow for a hook."""
    package = find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not spec:
        raise ImportError("tree-sitter-bash is not installed, or has no _binding module")
    return Language(module_from_spec(spec).language())


_BASH = _grammar()
# The grammar's C scanner hands code points to isdigit(), which can crash past ASCII. No syntax lives there.
_TO_ASCII = b"x" + bytes(range(1, 128)) + b"x" * 128
_PLACEHOLDER = "<@here-document-"
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


class Computed(str):
    """A word as written, whose value only the running shell knows."""


class Script:
    """A parsed command.

    The grammar fails on ordinary here-documents (`<<EOF 2>&1 | tail`, `<<EOF; ls`), so each is lifted out
    and replaced by a plain redirect. The tree then confirms that it stood where a redirect can.
    """

    def __init__(self, text: str, *, lift: bool = True) -> None:
        original = text.encode(errors="replace").replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf")
        lookalikes: set[int] = set()
        while True:
            self.source = original
            self.documents: dict[int, tuple[str, bool]] = {}
            origins = self._lift(original, lookalikes) if lift and b"<<" in original else {}
            if len(self.source) > MAX_SYNTAX_BYTES or len(lookalikes) > MAX_DOCUMENT_LOOKALIKES:
                raise TooComplex
            if self.source.count(b"|") > MAX_PIPES:  # the grammar takes quadratic time over them
                raise TooComplex
            self.root = Parser(_BASH).parse(self.source.translate(_TO_ASCII)).root_node
            wrong = next((origin for at, origin in origins.items() if not self._is_redirect(at)), None)
            if wrong is None:
                return
            lookalikes.add(wrong)

    def _lift(self, text: bytes, lookalikes: set[int]) -> dict[int, int]:
        """Fill `source` and `documents` (body, expands); map each placeholder to its offset in `text`."""
        opener = re.compile(rb"(?<!<)<<(-?)[ \t]*(?:(['\"])([^'\"\n]{1,80})\2|(\\?)([\w.!@%+-]{1,80}))")
        kept = bytearray()
        origins: dict[int, int] = {}
        position = tried = 0
        while first := opener.search(text, position):
            line_end = text.find(b"\n", first.end())
            while line_end > 0 and text[line_end - 1] == ord("\\"):
                line_end = text.find(b"\n", line_end + 1)
            if line_end < 0:
                break
            body_start = line_end
            for match in opener.finditer(text, first.start(), line_end):
                tried += 1
                if tried > MAX_DOCUMENTS:
                    raise TooComplex
                end = _find_line(text, match[3] or match[5], body_start, indented=bool(match[1]))
                if end is None or match.start() in lookalikes:
                    continue
                kept += text[position : match.start()]
                origins[len(kept)] = match.start()
                body = text[body_start + 1 : end[0] + 1].decode(errors="replace")
                self.documents[len(kept)] = (body, not (match[2] or match[4]))
                kept += _PLACEHOLDER.encode()
                position, body_start = match.end(), end[1]
            kept += text[position:line_end]
            position = body_start
        self.source = bytes(kept) + text[position:]
        return origins

    def _is_redirect(self, offset: int) -> bool:
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.type == "<"

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def word(self, node: Node) -> str:
        """The word without its quoting; `Computed` if it holds an expansion."""
        kind, text = node.type, self.text(node)
        if kind == "word":
            return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            text = text[1:-1]
            if "\\" in text:
                text = re.sub(r'\\\n|\\([$`"\\])', r"\1", text)
            literal = all(child.type == "string_content" for child in node.named_children)
            return text if literal else Computed(text)
        if kind == "ansi_c_string":
            return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text[2:-1])
        if kind in ("concatenation", "command_name"):
            parts = [self.word(child) for child in node.children]
            return Computed("".join(parts)) if Computed in map(type, parts) else "".join(parts)
        return Computed(text) if kind.endswith("expansion") or kind in _SUBSTITUTIONS else text


def _find_line(text: bytes, word: bytes, start: int, *, indented: bool) -> tuple[int, int] | None:
    """From the newline before the first line that is `word` to that line's end."""
    if indented:
        match = re.compile(rb"\n\t*" + re.escape(word) + rb"(?=\n|\Z)").search(text, start)
        return match.span() if match else None
    found = text.find(b"\n" + word + b"\n", start)
    if found < 0 and text.endswith(b"\n" + word, start):
        found = len(text) - len(word) - 1
    return (found, found + len(word) + 1) if found >= 0 else None
