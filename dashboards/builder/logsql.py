"""Measures as LogsQL, for VictoriaLogs. The data source adds the time range."""

import json

from dashboards.builder.measures import Columns, Condition, Distinct, Latest, Measure, Quantile, Records, Share, Total

# For a stats query, the data source bounds only the outer query.
_RANGE = "[${__from:date:iso}, ${__to:date:iso}]"


def metric(measure: Measure, by: tuple[str, ...]) -> str:
    stats = f"stats by ({', '.join(by)})" if by else "stats"
    selected = selection(measure.records)
    match measure:
        case Total():
            return f"{selected} | {stats} {_total(measure)} as value"
        case Distinct(field=field):
            return f"{selected} | {stats} count_uniq({field}) as value"
        case Quantile(field=field, rank=rank):
            return f"{selected} {field}:* | {stats} quantile({rank}, {field}) as value"
        case Latest(field=field, per=per):
            last = f"last 1 by (_time) partition by ({', '.join(dict.fromkeys((*by, per)))})"
            return f"{selected} {field}:* | {last} | {stats} sum({field}) as value"
        case Share(part=part, whole=whole):
            above, below = _conditions(part.records), _conditions(whole.records)
            either = above if above == below else f"(({above}) or ({below}))"
            return (
                f"{_stream(whole.records)} {either}{_filters(whole.records)}"
                f" | {stats} {_total(part)} if ({above}) as part, {_total(whole)} if ({below}) as whole"
                f" | filter whole:>0 | math (part default 0) / whole as value | delete part, whole"
            )


def ranking(measure: Measure, by: tuple[str, ...], limit: int) -> str:
    return f"{metric(measure, by)} | sort by (value desc) limit {limit}"


def rows(records: Records, columns: Columns, limit: int) -> str:
    templates = {name: "".join(f"<{field}>" for field in fields) for name, fields in columns.items()}
    formats = "".join(f' | format "{template}" as {name}' for name, template in templates.items())
    newest = f"sort by (_time desc) limit {limit}"
    return f"{selection(records)} | {newest}{formats} | fields _time, _msg, {', '.join(columns)}"


def selection(records: Records) -> str:
    query = f"{_stream(records)} {_conditions(records)}".rstrip() + _filters(records)
    if exclusion := records.exclusion:
        others = f"_time:{exclusion.window or _RANGE} {selection(exclusion.others)} | fields {exclusion.their_key}"
        # In a pipe, since the data source adds no range if it sees `_time` before the first one.
        query += f" | filter !{exclusion.key}:in({others})"
    return query


def _stream(records: Records) -> str:
    return f'{{service.name="{records.service}"}}'


def _conditions(records: Records) -> str:
    return " ".join(map(_condition, records.conditions))


def _filters(records: Records) -> str:
    return "".join(f" {field}:in(${variable})" for variable, field in records.filters.items())


def _condition(condition: Condition) -> str:
    values = ", ".join(map(json.dumps, condition.values))
    template = {
        "in": "{}:in({})" if len(condition.values) > 1 else "{}:={}",
        "not in": "!{}:={}",
        "contains": "{}:{}",
    }[condition.test]
    tests = [template.format(field, values) for field in condition.fields]
    return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"


def _total(total: Total) -> str:
    return f"sum({total.field})" if total.field else "count()"
