package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// maxStates bounds the memory of one pattern. At the bound the automaton starts afresh.
const maxStates = 2048

// A dfa answers whether a text holds a match, at a few nanoseconds a byte, where package regexp
// takes fifty or more. States are built when first reached, and read without a lock.
type dfa struct {
	program  *syntax.Prog
	anchored bool
	// Runes that no instruction tells apart share a class. bounds holds each class's first rune.
	bounds     []rune
	asciiClass [utf8.RuneSelf]uint8

	start  atomic.Pointer[state]
	mutex  sync.Mutex
	states map[string]*state
}

type state struct {
	next     []atomic.Pointer[state]
	final    bool
	accepts  bool     // if the text ends here
	threads  []uint32 // instructions waiting for the next rune, before their empty moves
	previous rune     // stands for the last rune in ^, $ and \b
}

var (
	matched = &state{final: true, accepts: true}
	failed  = &state{final: true}
)

func newDFA(program *syntax.Prog) *dfa {
	d := &dfa{
		program:  program,
		anchored: program.StartCond()&syntax.EmptyBeginText != 0,
		bounds:   classBounds(program),
	}
	for r := range d.asciiClass {
		d.asciiClass[r] = uint8(d.class(rune(r)))
	}
	d.reset()
	return d
}

func classBounds(program *syntax.Prog) []rune {
	bounds := []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	for _, inst := range program.Inst {
		if len(inst.Rune) != 1 {
			for i := 0; i < len(inst.Rune); i += 2 {
				bounds = append(bounds, inst.Rune[i], inst.Rune[i+1]+1)
			}
			continue
		}
		r := inst.Rune[0]
		bounds = append(bounds, r, r+1)
		if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				bounds = append(bounds, other, other+1)
			}
		}
	}
	slices.Sort(bounds)
	return slices.Clone(slices.Compact(bounds))
}

func (d *dfa) class(r rune) int {
	index, exact := slices.BinarySearch(d.bounds, r)
	if exact {
		return index
	}
	return index - 1
}

// search reports whether text holds a match. It is not sure if it ran out of states.
func (d *dfa) search(text string) (found, sure bool) {
	current := d.start.Load()
	for i := 0; i < len(text) && !current.final; {
		var class int
		if b := text[i]; b < utf8.RuneSelf {
			class = int(d.asciiClass[b])
			i++
		} else {
			r, size := utf8.DecodeRuneInString(text[i:])
			class = d.class(r)
			i += size
		}
		next := current.next[class].Load()
		if next == nil {
			if next = d.extend(current, class); next == nil {
				return false, false
			}
		}
		current = next
	}
	return current.accepts, true
}

func (d *dfa) extend(from *state, class int) *state {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.states) >= maxStates {
		d.reset()
		return nil
	}
	r := d.bounds[class]
	threads, found := d.step(from.threads, from.previous, r)
	var next *state
	switch {
	case found:
		next = matched
	case d.anchored && len(threads) == 0:
		next = failed
	case syntax.IsWordChar(r):
		next = d.state(threads, 'a')
	case r == '\n':
		next = d.state(threads, '\n')
	default:
		next = d.state(threads, ' ')
	}
	from.next[class].Store(next)
	return next
}

func (d *dfa) reset() {
	d.states = map[string]*state{}
	d.start.Store(d.state(nil, -1))
}

func (d *dfa) state(threads []uint32, previous rune) *state {
	key := []byte{byte(previous)}
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	known := d.states[string(key)]
	if known == nil {
		known = &state{next: make([]atomic.Pointer[state], len(d.bounds)), threads: threads, previous: previous}
		_, known.accepts = d.step(threads, previous, -1)
		d.states[string(key)] = known
	}
	return known
}

// step moves the threads, and a new one, across r. -1 is either end of the text.
func (d *dfa) step(threads []uint32, previous, r rune) (moved []uint32, found bool) {
	context := syntax.EmptyOpContext(previous, r)
	seen := make([]bool, len(d.program.Inst))
	pending := append(slices.Clone(threads), uint32(d.program.Start))
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				moved = append(moved, inst.Out)
			}
		}
	}
	slices.Sort(moved)
	return slices.Compact(moved), false
}
