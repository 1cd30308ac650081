package policy

import (
	"errors"
	"strings"

	"otel-journal/collector/agentjournalprocessor/internal/match"
)

// A commandFilter takes out of a shell command what is not an action: file bodies, and journal entries.
type commandFilter struct {
	own, mention, hereDocument, bodyStart *match.Pattern
	ownName                               string
}

func newCommandFilter(spec commandsSpec) (*commandFilter, error) {
	if spec.Own == "" || spec.Mention == "" || spec.HereDocument == "" || spec.BodyStart == "" {
		return nil, errors.New("a pattern of commands is missing")
	}
	own, ownErr := match.Compile(spec.Own)
	mention, mentionErr := match.Compile(spec.Mention)
	hereDocument, hereErr := match.Compile(spec.HereDocument)
	bodyStart, bodyErr := match.Compile(spec.BodyStart)
	return &commandFilter{own, mention, hereDocument, bodyStart, spec.OwnName},
		errors.Join(ownErr, mentionErr, hereErr, bodyErr)
}

func (c *commandFilter) isOwn(command string) bool {
	return c.own.In(command) && c.own.In(c.withoutMentions(command))
}

// The semicolon keeps the text around a mention from joining up.
func (c *commandFilter) withoutMentions(command string) string {
	return c.mention.Replace(command, ";")
}

func (c *commandFilter) filter(command string) string {
	if c.own.In(command) {
		rest := c.withoutMentions(command)
		if own := c.own.First(rest); own != nil {
			return strings.TrimRight(c.ownName+" "+captured(rest, own), " ")
		}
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
	type end struct{ delimiter, indent string }
	var kept []string
	var awaited []end
	for line := range strings.SplitSeq(command, "\n") {
		if len(awaited) == 0 {
			kept = append(kept, line)
			for _, groups := range c.hereDocument.All(line) {
				next := end{delimiter: captured(line, groups)}
				if strings.Contains(line[groups[0]:groups[1]], "<<-") {
					next.indent = "\t"
				}
				awaited = append(awaited, next)
			}
		} else if strings.TrimSuffix(strings.TrimLeft(line, awaited[0].indent), "\r") == awaited[0].delimiter {
			kept, awaited = append(kept, awaited[0].delimiter), awaited[1:]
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
