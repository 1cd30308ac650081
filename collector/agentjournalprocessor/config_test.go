package agentjournalprocessor

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
)

func withPolicyFile(t *testing.T, content []byte) *Config {
	path := filepath.Join(t.TempDir(), "policy.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return &Config{Profile: "decisions", PolicyFile: path}
}

func TestTheDefaultConfigIsValid(t *testing.T) {
	config := NewFactory().CreateDefaultConfig().(*Config)
	require.Equal(t, &Config{Profile: "decisions"}, config)
	require.NoError(t, config.Validate())
	require.NoError(t, componenttest.CheckConfigStruct(config))
}

func TestAKeyNeedsSixteenBytes(t *testing.T) {
	require.ErrorContains(t, (&Config{Profile: "metadata", PseudonymKey: "123456789012345"}).Validate(), "16 bytes")
	require.NoError(t, (&Config{Profile: "metadata", PseudonymKey: "1234567890123456"}).Validate())
}

func TestAPolicyFileMayHaveABOMAndCRLF(t *testing.T) {
	saved := append([]byte("\ufeff\r\n"), bytes.ReplaceAll(defaultPolicy, []byte("\n"), []byte("\r\n"))...)
	require.NoError(t, withPolicyFile(t, saved).Validate())
}

func TestAnythingButACompiledPolicyIsRefused(t *testing.T) {
	edited := func(old, replacement string) []byte {
		return bytes.Replace(defaultPolicy, []byte(old), []byte(replacement), 1)
	}
	for _, test := range []struct {
		content []byte
		message string
	}{
		{nil, "not a compiled policy"},
		{[]byte("[[rules]]"), "not a compiled policy"},
		{defaultPolicy[:len(defaultPolicy)/2], "not a compiled policy"},
		{[]byte(`{"version":1}`), "are required"},
		{edited(`"version":1`, `"version":2`), "format version 2"},
		{edited(`"class":"metadata"`, `"class":"metadata","unless_on":[]`), `unknown field "unless_on"`},
		{edited(`"class":"metadata"`, `"class":"public"`), `class "public"`},
		{edited(`"pattern":"`, `"pattern":"(`), "error parsing regexp"},
		{edited(`"scope_version":`, `"scope_version":-1`), "there is no field"},
	} {
		require.ErrorContains(t, withPolicyFile(t, test.content).Validate(), test.message)
	}
}
