"""An agent on the official MCP client, and a reviewer on the native API. Run by mcp.rs."""

import asyncio
import json
import os
import urllib.request
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

URL, REVISION, SECRET = (os.environ[name] for name in ("URL", "REVISION", "SECRET"))
OVER_STDIO = os.environ["TRANSPORT"] == "stdio"
PERSONAL = {"text": "Please write to eva.huber@kunde.example about the offer."}


def connect(token):
    if OVER_STDIO:
        environment = {"PUBGATE_URL": URL, "PUBGATE_TOKEN": token}
        server = StdioServerParameters(command=os.environ["PUBGATE"], args=["mcp"], env=environment)
    else:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60)
        server = streamable_http_client(f"{URL}/mcp", http_client=http)
    mode = "legacy" if REVISION == "2025-11-25" else "auto"
    return Client(server, mode=mode, read_timeout_seconds=60)


def review(verb, draft, **body):
    request = urllib.request.Request(
        f"{URL}/v1/drafts/{draft['id']}/{verb}",
        json.dumps({"action_hash": draft["action_hash"], **body}).encode(),
        {"Authorization": f"Bearer {os.environ['REVIEWER']}"},
    )
    with urllib.request.urlopen(request) as answer:
        return json.load(answer)


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    facts, printed = result.structured_content, result.model_dump_json()
    assert result.is_error == fails, printed
    assert [result.content[0].text, json.loads(result.content[1].text)] == [facts["message"], facts]
    assert not any(word in printed for word in (SECRET, "?wait", "/v1/", "/revise")), printed
    return facts


async def submit(client, content, destination="notes", **more):
    return await call(client, "submit_draft", destination=destination, content=content, **more)


async def schemas(client):
    return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}


async def a_clean_draft_is_delivered_once(agent):
    content = {"text": "Grüße\nvom Build", "share": 0.25, "count": 10**30}
    checked = await call(agent, "check_draft", destination="notes", content=content)
    assert checked["verdict"] == "allow", checked
    first = await submit(agent, content, idempotency_key="one", wait_seconds=50)
    assert (first["state"], first["joined"]) == ("verified", False), first
    delivered = Path(os.environ["NOTES"], f"{first['id']}.json")
    assert json.loads(delivered.read_bytes()) == content
    again = await submit(agent, content, idempotency_key="one")
    assert (again["id"], again["joined"]) == (first["id"], True), again
    other = await submit(agent, {"text": "Other"}, idempotency_key="one", fails=True)
    assert other["code"] == "idempotency_key_reused", other
    assert (await call(agent, "cancel_draft", id=first["id"], fails=True))["code"] == "not_held"


async def a_secret_is_blocked_and_never_repeated(agent):
    checked = await call(agent, "check_draft", destination="notes", content={"text": SECRET})
    assert checked["verdict"] == "block", checked
    blocked = await submit(agent, {"text": SECRET}, fails=True)
    assert (blocked["state"], blocked["reasons"][0]) == ("blocked", "secret"), blocked
    for code, arguments in [
        ("unknown_field", {"content": {}, SECRET: 1}),
        ("wrong_type", {"content": SECRET}),
        ("invalid_value", {"content": {}, "wait_seconds": SECRET}),
        ("invalid_idempotency_key", {"content": {}, "idempotency_key": "a\0"}),
    ]:
        assert (await submit(agent, fails=True, **arguments))["code"] == code


async def a_rejection_brings_its_comment_and_can_be_revised(agent):
    held = await submit(agent, PERSONAL, wait_seconds=50)
    assert held["state"] == "held" and "get_draft" in held["message"], held
    assert (await submit(agent, PERSONAL))["id"] == held["id"]
    waiting = asyncio.create_task(call(agent, "get_draft", id=held["id"], wait_seconds=50))
    assert (await call(agent, "get_draft", id=held["id"], wait_seconds=0.2))["state"] == "held"
    review("reject", held, comment="Leave the address out.")
    rejected = await waiting
    assert rejected["state"] == "rejected", rejected
    assert "Leave the address out." in rejected["message"] and "revise_draft" in rejected["message"]

    new = await call(agent, "revise_draft", id=held["id"], content={"text": "Write to sales."})
    assert new["state"] == "held" and new["id"] != held["id"], new
    second = await call(agent, "revise_draft", id=new["id"], content={"text": "Call sales."})
    assert (second["id"], second["revision"]) == (new["id"], 2), second
    assert (await call(agent, "cancel_draft", id=new["id"]))["state"] == "cancelled"


async def an_edit_reaches_the_agent(agent):
    held = await submit(agent, {"text": "Version 4 is out"}, "website")
    edit = {"text": "Version 4.0 is here"}
    review("approve", review("revise", held, content=edit))
    done = await call(agent, "get_draft", id=held["id"], wait_seconds=50)
    assert (done["state"], done["edited_content"]) == ("verified", edit), done
    assert "Do not submit your original" in done["message"]
    return held["id"]


async def scopes_shape_the_tools(foreign_draft):
    async with connect(os.environ["NARROW"]) as narrow:
        arguments = (await schemas(narrow))["submit_draft"]["properties"]
        assert arguments["destination"]["enum"] == ["notes"] and "operation" not in arguments
        assert "For notes: any object" in arguments["content"]["description"]
        listed = await call(narrow, "list_destinations")
        assert [grant["destination"] for grant in listed["destinations"]] == ["notes"]
        assert (await submit(narrow, {}, "website", fails=True))["code"] == "unknown_destination"
        unseen = await call(narrow, "get_draft", id=foreign_draft, fails=True)
        assert unseen["code"] == "unknown_draft"
    async with connect(os.environ["READER"]) as reader:
        assert list(await schemas(reader)) == ["list_destinations", "get_draft"]
        blocked = await submit(reader, {"text": "Unlisted"}, fails=True)
        assert blocked["reasons"][0] == "operation_not_allowed", blocked


async def failure(token):
    try:
        async with connect(token) as client:
            await client.list_tools()
    except (MCPError, ExceptionGroup) as error:
        return repr(error)
    raise AssertionError("it connected")


async def main():
    async with connect(os.environ["AGENT"]) as agent:
        assert agent.protocol_version == REVISION, agent.protocol_version
        tools = await schemas(agent)
        verbs = ["check", "submit", "get", "revise", "cancel"]
        assert list(tools) == ["list_destinations", *(f"{verb}_draft" for verb in verbs)]
        assert tools["submit_draft"]["properties"]["destination"]["enum"] == ["notes", "website"]
        await a_clean_draft_is_delivered_once(agent)
        await a_secret_is_blocked_and_never_repeated(agent)
        await a_rejection_brings_its_comment_and_can_be_revised(agent)
        edited = await an_edit_reaches_the_agent(agent)
    await scopes_shape_the_tools(edited)
    for token, code in [(SECRET, "bad_token"), (os.environ["REVIEWER"], "agents_only")]:
        error = await failure(token)
        assert token not in error and (code in error or not OVER_STDIO), error


asyncio.run(main())
