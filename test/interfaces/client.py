"""Calls a server with OpenAI's Python client: client.py BASE_URL KEY PHOTO."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import openai

base_url, key, photo = sys.argv[1:]
client = openai.OpenAI(base_url=base_url, api_key=key, max_retries=0)
data_url = "data:image/jpeg;base64," + base64.b64encode(Path(photo).read_bytes()).decode()
model = next(iter(client.models.list())).id


def chat(question: str, url: str = data_url, **more: Any) -> dict[str, Any]:
    parts = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]
    return {"model": model, "messages": [{"role": "user", "content": parts}]} | more


def failure(caller: openai.OpenAI, request: dict[str, Any]) -> list[object]:
    try:
        caller.chat.completions.create(**request)
    except openai.APIStatusError as error:
        return [error.status_code, error.param or "", error.code]
    return []


def streamed(request: dict[str, Any]) -> Any:
    with client.chat.completions.stream(**request) as stream:
        return stream.get_final_completion()


create = client.chat.completions.create
guessing = chat("What does it eat?", temperature=0, extra_body={"retrieval": "never"})
guess = create(**guessing)
cited = create(**chat("cited"))
citation = cited.choices[0].message.annotations[0].url_citation
follow_up = [*chat("cited")["messages"], cited.choices[0].message, {"role": "user", "content": "What does it eat?"}]
whole = streamed(chat("cited", stream_options={"include_usage": True}))
assert whole.choices[0].message.annotations[0].url_citation == citation
declining = chat("What does it eat?", extra_body={"minConfidence": 1})
refusal = create(**declining).choices[0].message
assert refusal.content is None

report = {
    "models": [model, client.models.retrieve(model).id],
    "guess": [guess.choices[0].message.content, guess.choices[0].finish_reason, guess.system_fingerprint],
    "followUp": create(**guessing | {"messages": follow_up}).choices[0].message.content,
    "cited": [
        cited.choices[0].message.content,
        citation.title,
        citation.url,
        citation.end_index,
        cited.unirvqa["support"]["text"],
    ],
    "streamed": [
        whole.choices[0].message.content,
        whole.choices[0].finish_reason,
        whole.usage.completion_tokens,
        create(**chat("cited", stream=True)).response.headers["Content-Type"],
    ],
    "refusals": [refusal.refusal, streamed(declining).choices[0].message.refusal],
    "errors": [
        failure(client, chat("Why?", n=2, stream=True)),
        failure(client, chat("Why?", "https://example.invalid/cat.jpg")),
        failure(client, chat("Why?", model="gpt-4o")),
        failure(client.with_options(api_key="wrong"), chat("Why?")),
    ],
}
print(json.dumps(report))
