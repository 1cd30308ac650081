// Reads a JSON list of LogQL queries. Prints, for each, where it fails to parse and the labels that it names.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { parser } = createRequire(`${process.argv[2]}/`)("@grafana/lezer-logql");

const results = JSON.parse(readFileSync(0, "utf8")).map((query) => {
  const result = { errors: [], labels: [] };
  parser.parse(query).iterate({
    enter({ type, from, to }) {
      if (type.isError) result.errors.push(query.slice(from, from + 40));
      if (type.name === "Identifier") result.labels.push(query.slice(from, to));
    },
  });
  return result;
});
console.log(JSON.stringify(results));
