package policy

import (
	"errors"
	"strings"

	"otel-journal/collector/agentjournalprocessor/internal/match"
)

// A commandFilter takes out of a shell command what is not an action: file bodies, and journal entries.
type commandFilter struct {
	own, hereDocument, bodyStart *match.Pattern
	ownName                      string
}

func newCommandFilter(spec commandsSpec) (*commandFilter, error) {
	own, ownErr := match.Compile(spec.Own)
	hereDocument, hereErr := match.Compile(spec.HereDocument)
	bodyStart, bodyErr := match.Compile(spec.BodyStart)
	return &commandFilter{own, hereDocument, bodyStart, spec.OwnName}, errors.Join(ownErr, hereErr, bodyErr)
}

func (c *commandFilter) isOwn(command string) bool { return c.own.In(command) }

func (c *commandFilter) filter(command string) string {
	if own := c.own.First(command); own != nil {
		return strings.TrimRight(c.ownName+" "+captured(command, own), " ")
	}
	if c.hereDocument.In(command) {
		command = c.withoutHereDocuments(command)
	}
	if body := c.bodyStart.First(command); body != nil {
		return command[:body[1]]
	}
	return command
}

func (c *commandFilter) withoutHereDocuments(command string) string {
	var kept, awaited []string
	for line := range strings.SplitSeq(command, "\n") {
		if len(awaited) == 0 {
			kept = append(kept, line)
			for _, groups := range c.hereDocument.All(line) {
				awaited = append(awaited, captured(line, groups))
			}
		} else if strings.TrimSuffix(strings.TrimLeft(line, "\t"), "\r") == awaited[0] {
			kept, awaited = append(kept, awaited[0]), awaited[1:]
		}
	}
	return strings.Join(kept, "\n")
}

// captured joins the groups of a match.
func captured(text string, groups []int) (joined string) {
	for i := 2; i < len(groups); i += 2 {
		if groups[i] >= 0 {
			joined += text[groups[i]:groups[i+1]]
		}
	}
	return joined
}
