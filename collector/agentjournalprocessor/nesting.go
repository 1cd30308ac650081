package agentjournalprocessor

import (
	"iter"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The OTLP receiver refuses deep nesting in protobuf, but not in JSON. The policy would drop such a
// value anyway; a refusal tells the sender, as the gateway does.
const maxNesting = 100

var errTooDeep = consumererror.NewPermanent(status.Error(codes.InvalidArgument, "a value is nested too deeply"))

func valueTooDeep(value pcommon.Value, room int) bool {
	switch value.Type() {
	case pcommon.ValueTypeMap:
		return room == 0 || mapTooDeep(value.Map(), room-1)
	case pcommon.ValueTypeSlice:
		return room == 0 || anyOf(value.Slice().All(), func(v pcommon.Value) bool { return valueTooDeep(v, room-1) })
	}
	return false
}

func mapTooDeep(values pcommon.Map, room int) bool {
	for _, value := range values.All() {
		if valueTooDeep(value, room) {
			return true
		}
	}
	return false
}

func anyOf[T any](all iter.Seq2[int, T], holds func(T) bool) bool {
	for _, each := range all {
		if holds(each) {
			return true
		}
	}
	return false
}

func tooDeep[T interface{ Attributes() pcommon.Map }](message T) bool {
	return mapTooDeep(message.Attributes(), maxNesting)
}

func logsTooDeep(logs plog.Logs) bool {
	return anyOf(logs.ResourceLogs().All(), func(resource plog.ResourceLogs) bool {
		return tooDeep(resource.Resource()) || anyOf(resource.ScopeLogs().All(), func(scope plog.ScopeLogs) bool {
			return tooDeep(scope.Scope()) || anyOf(scope.LogRecords().All(), func(log plog.LogRecord) bool {
				return tooDeep(log) || valueTooDeep(log.Body(), maxNesting)
			})
		})
	})
}

func tracesTooDeep(traces ptrace.Traces) bool {
	return anyOf(traces.ResourceSpans().All(), func(resource ptrace.ResourceSpans) bool {
		return tooDeep(resource.Resource()) || anyOf(resource.ScopeSpans().All(), func(scope ptrace.ScopeSpans) bool {
			return tooDeep(scope.Scope()) || anyOf(scope.Spans().All(), func(span ptrace.Span) bool {
				return tooDeep(span) || anyOf(span.Events().All(), tooDeep) || anyOf(span.Links().All(), tooDeep)
			})
		})
	})
}

func metricsTooDeep(metrics pmetric.Metrics) bool {
	return anyOf(metrics.ResourceMetrics().All(), func(resource pmetric.ResourceMetrics) bool {
		return tooDeep(resource.Resource()) || anyOf(resource.ScopeMetrics().All(), func(scope pmetric.ScopeMetrics) bool {
			return tooDeep(scope.Scope()) || anyOf(scope.Metrics().All(), pointsTooDeep)
		})
	})
}

func pointsTooDeep(metric pmetric.Metric) bool {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return anyOf(metric.Gauge().DataPoints().All(), tooDeep)
	case pmetric.MetricTypeSum:
		return anyOf(metric.Sum().DataPoints().All(), tooDeep)
	case pmetric.MetricTypeHistogram:
		return anyOf(metric.Histogram().DataPoints().All(), tooDeep)
	}
	return false // the policy drops other types unread
}
