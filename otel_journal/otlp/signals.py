"""What differs between logs, traces and metrics, so that other code is written once for all three."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2


@dataclass(frozen=True)
class Signal:
    name: str
    request_class: type[Message]
    response_class: type[Message]
    http_path: str
    grpc_method: str
    rejected_field: str
    count: Callable[[Any], int]
    """The log records, spans or data points of a request: the unit of `rejected_field`."""

    def response(self, rejected: int = 0, message: str = "") -> Message:
        """An acknowledgement: a partial success if any record was rejected."""
        partial = {self.rejected_field: rejected, "error_message": message}
        return self.response_class(**({"partial_success": partial} if rejected else {}))

    def rejected(self, response: Any) -> int:
        return max(0, int(getattr(response.partial_success, self.rejected_field)))


def _count_log_records(request: logs_service_pb2.ExportLogsServiceRequest) -> int:
    return sum(len(scope.log_records) for resource in request.resource_logs for scope in resource.scope_logs)


def _count_spans(request: trace_service_pb2.ExportTraceServiceRequest) -> int:
    return sum(len(scope.spans) for resource in request.resource_spans for scope in resource.scope_spans)


def _count_data_points(request: metrics_service_pb2.ExportMetricsServiceRequest) -> int:
    return sum(
        len(getattr(metric, kind).data_points)
        for resource in request.resource_metrics
        for scope in resource.scope_metrics
        for metric in scope.metrics
        if (kind := metric.WhichOneof("data"))
    )


LOGS = Signal(
    name="logs",
    request_class=logs_service_pb2.ExportLogsServiceRequest,
    response_class=logs_service_pb2.ExportLogsServiceResponse,
    http_path="/v1/logs",
    grpc_method="/opentelemetry.proto.collector.logs.v1.LogsService/Export",
    rejected_field="rejected_log_records",
    count=_count_log_records,
)
TRACES = Signal(
    name="traces",
    request_class=trace_service_pb2.ExportTraceServiceRequest,
    response_class=trace_service_pb2.ExportTraceServiceResponse,
    http_path="/v1/traces",
    grpc_method="/opentelemetry.proto.collector.trace.v1.TraceService/Export",
    rejected_field="rejected_spans",
    count=_count_spans,
)
METRICS = Signal(
    name="metrics",
    request_class=metrics_service_pb2.ExportMetricsServiceRequest,
    response_class=metrics_service_pb2.ExportMetricsServiceResponse,
    http_path="/v1/metrics",
    grpc_method="/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
    rejected_field="rejected_data_points",
    count=_count_data_points,
)
SIGNALS: dict[str, Signal] = {signal.name: signal for signal in (LOGS, TRACES, METRICS)}
