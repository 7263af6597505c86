//! The OpenAPI document, from the routes, the lists that bodies are checked against, and the answers' types.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::draft_json::{DraftJson, DraftList};
use super::routes::{self, Answer, Route};
use crate::draft::FILE_FIELDS;
use crate::draft::fields::{Field, Shape};

pub fn document() -> Value {
    let mut generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let (draft, drafts) = (
        json!(generator.subschema_for::<DraftJson<'_>>()),
        json!(generator.subschema_for::<DraftList<'_>>()),
    );
    let mut schemas = json!(generator.take_definitions(true));
    let problem = [
        ("type", Shape::Text),
        ("title", Shape::Text),
        ("status", Shape::Count),
        ("code", Shape::Text),
        ("detail", Shape::Text),
    ];
    schemas["Problem"] = object(&problem, &["status", "code", "detail"]);

    let mut paths = json!({});
    for route in routes::all() {
        paths[route.path][route.method.as_str().to_lowercase()] =
            operation(&route, &draft, &drafts);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "pubgate", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
    })
}

fn operation(route: &Route, draft: &Value, drafts: &Value) -> Value {
    let answer = |description: &str, schema: &Value| json!({"description": description, "content": {"application/json": {"schema": schema}}});
    let mut responses = match route.answer {
        Answer::Draft => json!({"200": answer("The draft", draft)}),
        Answer::NewDraft => {
            json!({"202": answer("The draft, whatever its verdict", draft), "200": answer("The earlier draft that this repeats", draft)})
        }
        Answer::Drafts => json!({"200": answer("One page", drafts)}),
        Answer::Other(status, fields) => {
            json!({status.to_string(): answer("Done", &json!({"type": "object", "required": fields.split(", ").collect::<Vec<_>>()}))})
        }
    };
    responses["default"] = json!({"description": "A refusal", "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}});

    let parameter = |name: &str, place: &str, schema: Value| json!({"name": name, "in": place, "required": place == "path", "schema": schema});
    let in_path = route
        .path
        .split('/')
        .filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'));
    let mut parameters: Vec<_> = in_path
        .map(|name| {
            parameter(
                name,
                "path",
                if name == "id" {
                    json!({"type": "string", "format": "uuid"})
                } else {
                    Shape::Text.json_schema()
                },
            )
        })
        .collect();
    parameters.extend(route.query.iter().map(|(name, shape)| {
        parameter(
            name,
            "query",
            if *name == "limit" {
                Shape::Count
            } else {
                *shape
            }
            .json_schema(),
        )
    }));
    parameters.extend(route.waits.then(|| {
        parameter(
            "wait",
            "query",
            json!({"type": "number", "minimum": 0, "maximum": 60}),
        )
    }));
    parameters.extend((route.name == "submit").then(|| {
        parameter(
            "Idempotency-Key",
            "header",
            json!({"type": "string", "minLength": 1, "maxLength": 255}),
        )
    }));

    let mut operation = json!({"operationId": route.name, "summary": route.summary, "parameters": parameters, "responses": responses});
    if let Some((fields, required)) = &route.body {
        operation["requestBody"] = json!({"required": true, "content": {"application/json": {"schema": object(fields, required)}}});
    }
    operation
}

fn object(fields: &[Field], required: &[&str]) -> Value {
    let schema = |(name, shape): &Field| match *name {
        "files" => (
            *name,
            json!({"type": "array", "items": object(FILE_FIELDS, &["name"])}),
        ),
        _ => (*name, shape.json_schema()),
    };
    json!({"type": "object", "properties": fields.iter().map(schema).collect::<Value>(), "required": required, "additionalProperties": false})
}
