// The API page: the OpenAPI description, drawn for reading.

import { byId, call, element } from "./page.js";

const api = await call("openapi.json");
const resolved = (schema) => api.components.schemas[schema.$ref?.split("/").pop()] ?? schema;
const contentOf = (message) => message?.content?.["application/json"]?.schema;

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.map(typeOf).filter((type) => type !== "null").join(" or ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.$ref ? "object" : (schema.format ?? schema.type);
}

/** One row for each field, with those of nested objects below it. */
function fieldsOf(schema, prefix = "") {
  const { properties = {}, required = [] } = resolved(schema.items ?? schema);
  return Object.entries(properties).flatMap(([key, field]) => [
    { name: prefix + key, schema: field, required: required.includes(key) },
    ...fieldsOf(field, `${prefix}${key}.`),
  ]);
}

function table(caption, fields) {
  const row = ({ name, schema, required }) => {
    const most = [schema, ...(schema.anyOf ?? [])].map((s) => s.maximum ?? s.maxItems).find(Boolean);
    const notes = [
      required && caption === "Request" && "Required.",
      schema.description,
      schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`,
      most && `At most ${most.toLocaleString("en")}.`,
    ];
    const cells = [element("code", {}, name), typeOf(schema), notes.filter(Boolean).join(" ")];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, ...coded(cell))));
  };
  return fields.length && element("table", {}, element("caption", {}, caption), ...fields.map(row));
}

function coded(text = "") {
  if (typeof text !== "string") return [text];
  return text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

function curl(method, path, operation, fields) {
  const examples = fields.filter((field) => field.required && field.schema.examples);
  const body = Object.fromEntries(examples.map(({ name, schema }) => [name, schema.examples[0]]));
  return [
    `curl -X ${method} ${new URL(`.${path.replace("{id}", "ID")}`, location.href)}`,
    operation.security && '-H "Authorization: Bearer $ASKALIKE_TOKEN"',
    examples.length && `-H 'Content-Type: application/json' \\\n  -d '${JSON.stringify(body)}'`,
  ].filter(Boolean).join(" \\\n  ");
}

function route(method, path, operation) {
  const fields = fieldsOf(contentOf(operation.requestBody) ?? {});
  const summary = element(
    "summary",
    {},
    element("code", {}, element("b", {}, method), ` ${path}`),
    element("span", { className: "quiet" }, operation.summary),
    operation.security && element("span", { className: "chip" }, "needs the token"),
  );
  return element(
    "details",
    { className: "card route" },
    summary,
    element("p", {}, ...coded(operation.description)),
    element("pre", {}, curl(method, path, operation, fields)),
    table("Request", [...(operation.parameters ?? []), ...fields]),
    table("Reply", fieldsOf(contentOf(operation.responses[200]) ?? {})),
  );
}

const sections = {};
for (const [path, operations] of Object.entries(api.paths)) {
  for (const [method, operation] of Object.entries(operations)) {
    const [tag] = operation.tags;
    sections[tag] ??= element("section", {}, element("h2", {}, tag));
    sections[tag].append(route(method.toUpperCase(), path, operation));
  }
}
byId("routes").append(...Object.values(sections));
