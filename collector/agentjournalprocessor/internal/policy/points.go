package policy

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// The numbers in data points: checking them, and adding those of one series.

const maxBounds = 256

type dataPoint interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	SetStartTimestamp(pcommon.Timestamp)
	Timestamp() pcommon.Timestamp
	SetTimestamp(pcommon.Timestamp)
	Flags() pmetric.DataPointFlags
	SetFlags(pmetric.DataPointFlags)
}

func isFinite(number float64) bool { return math.Abs(number) <= math.MaxFloat64 }

func isInt(point pmetric.NumberDataPoint) bool {
	return point.ValueType() == pmetric.NumberDataPointValueTypeInt
}

func copyNumber(sent, point pmetric.NumberDataPoint) (valid bool) {
	if isInt(sent) {
		point.SetIntValue(sent.IntValue())
		return true
	}
	point.SetDoubleValue(sent.DoubleValue())
	return sent.ValueType() == pmetric.NumberDataPointValueTypeDouble && isFinite(sent.DoubleValue())
}

// addNumber leaves first as it is if the total overflows.
func addNumber(first, later pmetric.NumberDataPoint) bool {
	if isInt(first) && isInt(later) {
		total := first.IntValue() + later.IntValue()
		if total < first.IntValue() != (later.IntValue() < 0) {
			return false
		}
		first.SetIntValue(total)
		return true
	}
	total := asDouble(first) + asDouble(later)
	if isFinite(total) {
		first.SetDoubleValue(total)
	}
	return isFinite(total)
}

func asDouble(point pmetric.NumberDataPoint) float64 {
	if isInt(point) {
		return float64(point.IntValue())
	}
	return point.DoubleValue()
}

func moveHistogram(sent, point pmetric.HistogramDataPoint) (valid bool) {
	bounds, buckets := sent.ExplicitBounds().Len(), sent.BucketCounts().Len()
	if bounds > maxBounds || bounds+buckets > 0 && buckets != bounds+1 {
		return false
	}
	for _, bound := range sent.ExplicitBounds().All() {
		if !isFinite(bound) {
			return false
		}
	}
	sent.ExplicitBounds().MoveTo(point.ExplicitBounds())
	sent.BucketCounts().MoveTo(point.BucketCounts())
	point.SetCount(sent.Count())
	if sent.HasSum() {
		point.SetSum(sent.Sum())
	}
	if sent.HasMin() {
		point.SetMin(sent.Min())
	}
	if sent.HasMax() {
		point.SetMax(sent.Max())
	}
	return isFinite(point.Sum()) && isFinite(point.Min()) && isFinite(point.Max())
}

// addHistogram leaves first as it is if the buckets differ or a total overflows.
func addHistogram(first, later pmetric.HistogramDataPoint) bool {
	buckets := first.BucketCounts().AsRaw()
	if len(buckets) != later.BucketCounts().Len() ||
		!slices.Equal(first.ExplicitBounds().AsRaw(), later.ExplicitBounds().AsRaw()) {
		return false
	}
	for i, count := range later.BucketCounts().All() {
		if buckets[i] += count; buckets[i] < count {
			return false
		}
	}
	count, sum := first.Count()+later.Count(), first.Sum()+later.Sum()
	if count < later.Count() || !isFinite(sum) {
		return false
	}
	first.SetCount(count)
	first.BucketCounts().FromRaw(buckets)
	if first.HasSum() && later.HasSum() {
		first.SetSum(sum)
	} else {
		first.RemoveSum()
	}
	if !first.HasMin() || !later.HasMin() {
		first.RemoveMin()
	} else if later.Min() < first.Min() {
		first.SetMin(later.Min())
	}
	if !first.HasMax() || !later.HasMax() {
		first.RemoveMax()
	} else if later.Max() > first.Max() {
		first.SetMax(later.Max())
	}
	return true
}
