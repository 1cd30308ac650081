package policy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	pseudonymPrefix = "p1:"
	pseudonymBytes  = 8
)

func isPseudonym(text string) bool {
	digits, ok := strings.CutPrefix(text, pseudonymPrefix)
	return ok && len(digits) == 2*pseudonymBytes && strings.Trim(digits, "0123456789abcdef") == ""
}

func (r *request) pseudonym(identity string) string {
	if r.mac == nil {
		r.mac = hmac.New(sha256.New, r.key)
	}
	r.mac.Reset()
	r.mac.Write([]byte(identity))
	return pseudonymPrefix + hex.EncodeToString(r.mac.Sum(nil)[:pseudonymBytes])
}
