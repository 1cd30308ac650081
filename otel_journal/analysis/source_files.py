"""Which files are code, and which are made by tools."""

import re

_GENERATED = re.compile(
    r"""(?:^|/)(?:
        node_modules|__pycache__|dist|build|target|out|obj|coverage|htmlcov|DerivedData|te?mp|scratch|test-results
        |\.?venv|\.?cache|\.(?:\w+_cache|tox|nox|next|nuxt|turbo|vite|gradle|svelte-kit|hypothesis|te?mp|coverage)
        |[^/]+\.egg-info|\.terraform|CMakeFiles|CMakeCache\.txt|bin/(?:Debug|Release)
    )(?:/|$)
    |(?:^|/)(?:package-lock\.json|pnpm-lock\.yaml)$
    |\.(?:lock|py[co]|o|class|log|tmp|bak|orig|rej|swp|pid|out|tsbuildinfo|DS_Store)$""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|c|cc|cpp|h|hpp|cs|php|exs?|hs|ml|clj|dart|lua|zig|vue|svelte"
    r"|sh)$"
)


def is_generated(relative: str) -> bool:
    return bool(_GENERATED.search(relative))


def is_source(relative: str) -> bool:
    return bool(_CODE.search(relative)) and not is_generated(relative)
