package agentjournalprocessor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"otel-journal/collector/agentjournalprocessor/internal/policy"
)

func everyProfile(f *testing.F) (policies []*policy.Policy) {
	for _, profile := range []string{"metadata", "decisions", "actions", "content"} {
		loaded, err := policy.New(defaultPolicy, profile, []byte(testKey))
		require.NoError(f, err)
		policies = append(policies, loaded)
	}
	return policies
}

// FuzzPolicy reads its input as each signal. Nothing may panic, every record is counted, and a second
// pass changes nothing.
func FuzzPolicy(f *testing.F) {
	captures, err := filepath.Glob("../../tests/fixtures/native/*/*.json")
	require.NoError(f, err)
	for _, path := range captures {
		document, err := os.ReadFile(path)
		require.NoError(f, err)
		seed(f, document, new(plog.JSONUnmarshaler).UnmarshalLogs, new(plog.ProtoMarshaler).MarshalLogs)
		seed(f, document, new(ptrace.JSONUnmarshaler).UnmarshalTraces, new(ptrace.ProtoMarshaler).MarshalTraces)
		seed(f, document, new(pmetric.JSONUnmarshaler).UnmarshalMetrics, new(pmetric.ProtoMarshaler).MarshalMetrics)
	}
	prompt, err := new(plog.ProtoMarshaler).MarshalLogs(promptLogs("claude-code", "password="+madeUpCode))
	require.NoError(f, err)
	f.Add(prompt, uint8(3))

	policies := everyProfile(f)
	f.Fuzz(func(t *testing.T, data []byte, profile uint8) {
		p := policies[int(profile)%len(policies)]
		if logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(data); err == nil {
			checkTwice(t, logs, logs.LogRecordCount(), p.Logs, new(plog.ProtoMarshaler).MarshalLogs)
		}
		if traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(data); err == nil {
			checkTwice(t, traces, traces.SpanCount(), p.Traces, new(ptrace.ProtoMarshaler).MarshalTraces)
		}
		if metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(data); err == nil {
			checkTwice(t, metrics, metrics.DataPointCount(), p.Metrics, new(pmetric.ProtoMarshaler).MarshalMetrics)
		}
	})
}

func seed[T any](f *testing.F, document []byte, decode func([]byte) (T, error), encode func(T) ([]byte, error)) {
	request, err := decode(document)
	require.NoError(f, err)
	data, err := encode(request)
	require.NoError(f, err)
	if len(data) > 0 { // the capture is of this signal
		f.Add(data, uint8(1))
		f.Add(data, uint8(3))
	}
}

func checkTwice[T any](t *testing.T, request T, records int, apply func(T) policy.Counts, encode func(T) ([]byte, error)) {
	counts := apply(request)
	for _, dropped := range counts.DroppedRecords {
		records -= dropped
	}
	require.Equal(t, records, counts.Passed)
	once, err := encode(request)
	require.NoError(t, err)
	apply(request)
	twice, err := encode(request)
	require.NoError(t, err)
	require.Equal(t, once, twice)
}
