// Times our processor and contrib's redactionprocessor in turn on the same requests, for
// benchmarks/collector.py. It is a module of its own so that the processor does not depend on its peer.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/redactionprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"otel-journal/collector/agentjournalprocessor"
)

// job comes as JSON on standard input.
type job struct {
	Profile, Signal string
	Keys, Patterns  []string
	Requests        [][]byte
}

func main() {
	var j job
	check(json.NewDecoder(os.Stdin).Decode(&j))
	ours := open(j.Signal, agentjournalprocessor.NewFactory(),
		&agentjournalprocessor.Config{Profile: j.Profile, PseudonymKey: "a key for the benchmark"})
	peerFactory := redactionprocessor.NewFactory()
	peerConfig := peerFactory.CreateDefaultConfig().(*redactionprocessor.Config)
	peerConfig.AllowedKeys, peerConfig.BlockedValues, peerConfig.Summary = j.Keys, j.Patterns, "silent"
	peer := open(j.Signal, peerFactory, peerConfig)

	seconds := map[string]float64{}
	for i, request := range j.Requests {
		if oursTook, peerTook := ours(request), peer(request); i > 0 { // the first warms both up
			seconds["ours"] += oursTook.Seconds()
			seconds["peer"] += peerTook.Seconds()
		}
	}
	check(json.NewEncoder(os.Stdout).Encode(seconds))
}

// open gives a function that decodes a request, and tells the CPU time that the processor takes on it.
func open(signal string, factory processor.Factory, config component.Config) func([]byte) time.Duration {
	ctx, settings, next := context.Background(), processortest.NewNopSettings(factory.Type()), consumertest.NewNop()
	switch signal {
	case "logs":
		return timed(new(plog.ProtoUnmarshaler).UnmarshalLogs, must(factory.CreateLogs(ctx, settings, config, next)).ConsumeLogs)
	case "traces":
		return timed(new(ptrace.ProtoUnmarshaler).UnmarshalTraces, must(factory.CreateTraces(ctx, settings, config, next)).ConsumeTraces)
	}
	return timed(new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, must(factory.CreateMetrics(ctx, settings, config, next)).ConsumeMetrics)
}

func timed[T any](decode func([]byte) (T, error), consume func(context.Context, T) error) func([]byte) time.Duration {
	return func(request []byte) time.Duration {
		data := must(decode(request))
		start := cpuTime()
		check(consume(context.Background(), data))
		return cpuTime() - start
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
