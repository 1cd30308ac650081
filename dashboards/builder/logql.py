"""Measures as LogQL. Loki has the service as a label, and the rest as structured metadata with `_` for `.`."""

import json

from dashboards.builder.measures import Columns, Condition, Distinct, Latest, Measure, Quantile, Records, Share, Total

RANGE = "$__range"
STEP = "$__auto"


def label(field: str) -> str:
    return field.replace(".", "_")


def metric(measure: Measure, by: tuple[str, ...], window: str) -> str:
    records = measure.records
    match measure:
        case Total(field=None):
            return f"sum{_by(*by)}(count_over_time({_stream(records)} [{window}]))"
        case Total(field=str(field)):
            return f"sum{_by(*by)}(sum_over_time({_unwrapped(records, field)} [{window}]))"
        case Distinct(field=field):
            each = metric(Total(records), tuple(dict.fromkeys((*by, field))), window)
            return f"count{_by(*by)}({each}{_unless(records, window)})"
        case Quantile(field=field, rank=rank):
            group = _by(*by or ("service.name",))
            return f"quantile_over_time({rank}, {_unwrapped(records, field)} [{window}]){group}".rstrip()
        case Latest(field=field, per=per):
            # The comparison stops Loki from summing shard by shard. An install's late records are in several
            # streams, and the last value in each shard would count.
            return f"sum{_by(*by)}(last_over_time({_unwrapped(records, field)} [{window}]){_by(*by, per)}>= 0)"
        case Share(part=part, whole=whole):
            below = metric(whole, by, window)
            # A group with no part has a share of 0, where plain division would leave it out.
            return f"({metric(part, by, window)} or {below} * 0) / {below}"
    raise TypeError(measure)


def ranking(measure: Measure, by: tuple[str, ...], limit: int) -> str:
    return f"sort_desc(topk({limit}, {metric(measure, by, RANGE)}))"


def rows(records: Records, columns: Columns, limit: int) -> str:
    """A log query, or with an exclusion a metric query, since only those can be joined. Its value is the time."""
    templates = {name: "".join(f"{{{{.{label(field)}}}}}" for field in fields) for name, fields in columns.items()}
    formats = ", ".join(f"{name}=`{template}`" for name, template in templates.items())
    stream = f"{_stream(records)} | label_format {formats}"
    if not records.exclusion:
        return f"{stream} | keep {', '.join(columns)}"
    times = f"{stream}, Recorded=`{{{{ __timestamp__ | unixEpochMillis }}}}` | unwrap Recorded"
    each = f"max_over_time({times} [{RANGE}]){_by(records.exclusion.key, *columns).rstrip()}"
    return f"topk({limit}, {each}{_unless(records, RANGE)})"


def _stream(records: Records) -> str:
    # The harness is chosen from a list, which Grafana turns into a pattern. The others are typed as patterns.
    filters = [
        f'{label(field)}=~"$harness"' if variable == "harness" else f"{label(field)}=~`${{{variable}:raw}}`"
        for variable, field in records.filters.items()
    ]
    return " | ".join([f'{{service_name="{records.service}"}}', *map(_condition, records.conditions), *filters])


def _condition(condition: Condition) -> str:
    value = condition.values[0]
    test = {
        "in": f"={json.dumps(value)}",
        "not in": f"!={json.dumps(value)}",
        "contains": f"=~`(?s).*{value}.*`",
    }[condition.test]
    if len(condition.values) > 1:
        test = f"=~`{'|'.join(condition.values)}`".replace(".", r"\.")
    return " or ".join(label(field) + test for field in condition.fields)


def _unwrapped(records: Records, field: str) -> str:
    return f'{_stream(records)} | {label(field)}!="" | unwrap {label(field)} | __error__=""'


def _unless(records: Records, window: str) -> str:
    if not (exclusion := records.exclusion):
        return ""
    key, their_key, stream = label(exclusion.key), label(exclusion.their_key), _stream(exclusion.others)
    if key != their_key:
        stream += f" | label_format {key}=`{{{{.{their_key}}}}}`"
    return f" unless on ({key}) sum by ({key}) (count_over_time({stream} [{exclusion.window or window}]))"


def _by(*fields: str) -> str:
    return f" by ({', '.join(map(label, dict.fromkeys(fields)))}) " if fields else ""
