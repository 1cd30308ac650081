package agentjournalprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"otel-journal/collector/agentjournalprocessor/internal/policy"
)

// telemetry holds the counters that the Python gateway also has. No label holds what a sender wrote.
type telemetry struct {
	passedRecords, droppedRecords, droppedFields, redactions metric.Int64Counter
	signal                                                   attribute.KeyValue
}

func newTelemetry(provider metric.MeterProvider, signal pipeline.Signal) (*telemetry, error) {
	meter := provider.Meter("otel-journal/collector/agentjournalprocessor")
	var errs error
	// The Collector's default Prometheus reader adds no _total, and one that does never doubles it.
	counter := func(name, description string) metric.Int64Counter {
		made, err := meter.Int64Counter("agent_journal_privacy_"+name+"_total", metric.WithDescription(description))
		errs = errors.Join(errs, err)
		return made
	}
	t := &telemetry{
		passedRecords:  counter("passed_records", "Records that the policy let through."),
		droppedRecords: counter("dropped_records", "Whole records that the policy dropped."),
		droppedFields:  counter("dropped_fields", "Fields that the policy dropped."),
		redactions:     counter("redactions", "Secrets that were masked."),
		signal:         attribute.String("signal", signal.String()),
	}
	return t, errs
}

func (t *telemetry) add(ctx context.Context, counts *policy.Counts) {
	add := func(counter metric.Int64Counter, count int, labels ...attribute.KeyValue) {
		counter.Add(ctx, int64(count), metric.WithAttributes(labels...))
	}
	if counts.Passed > 0 {
		add(t.passedRecords, counts.Passed, t.signal)
	}
	for reason, count := range counts.DroppedRecords {
		if count > 0 {
			add(t.droppedRecords, count, t.signal, attribute.Stringer("reason", policy.Reason(reason)))
		}
	}
	for reason, count := range counts.DroppedFields {
		if count > 0 {
			add(t.droppedFields, count, attribute.Stringer("reason", policy.Reason(reason)))
		}
	}
	for rule, count := range counts.Redactions {
		add(t.redactions, count, attribute.String("rule", rule))
	}
}
