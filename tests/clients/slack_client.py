"""Slack's own Python clients against the gateway. Each assertion is about what their user sees."""

import asyncio
import os
import time

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook import WebhookClient

GATEWAY, TOKEN = os.environ["PUBGATE_URL"], os.environ["PUBGATE_TOKEN"]
HELD, BLOCKED = os.environ["HELD_TEXT"], os.environ["BLOCKED_TEXT"]
BLOCKS = [{"type": "section", "text": {"type": "mrkdwn", "text": "Grüße"}}]


def refusal(call, **arguments):
    try:
        call(**arguments)
    except SlackApiError as error:
        assert error.response.status_code == 200
        return error.response
    raise AssertionError("it was not refused")


def with_the_web_client():
    slack = WebClient(token=TOKEN, base_url=f"{GATEWAY}/slack/team/api/")
    assert slack.auth_test()["user"] == "bot"
    posted = slack.chat_postMessage(channel="C1", text="python", blocks=BLOCKS)
    ts = posted["ts"]
    assert posted["message"]["text"] == "python"
    assert slack.chat_update(channel="C1", ts=ts, text="python, updated")["ts"] == ts
    assert ts in slack.chat_getPermalink(channel="C1", message_ts=ts)["permalink"]
    reply = slack.chat_postMessage(channel="C1", text="gone soon", thread_ts=ts)
    slack.chat_delete(channel="C1", ts=reply["ts"])
    later = int(time.time()) + 3600
    assert slack.chat_scheduleMessage(channel="C1", text="later", post_at=later)["post_at"] == later
    shared = slack.files_upload_v2(
        channel="C1", content="a;b", filename="a.csv", initial_comment="python file"
    )
    assert shared["file"]["title"] == "a.csv"

    held = refusal(slack.chat_postMessage, channel="C1", text=HELD)
    assert held["error"] == "pubgate_held"
    assert held["review_url"].endswith(held["draft_id"])
    assert refusal(slack.chat_postMessage, channel="C1", text=BLOCKED)["error"] == "pubgate_blocked"
    assert (
        refusal(slack.files_upload_v2, channel="C1", content=BLOCKED)["error"] == "pubgate_blocked"
    )
    other = refusal(slack.conversations_history, channel="C1")
    assert other["error"] == "unknown_method"
    assert "conversations.history" in other["detail"]
    assert refusal(slack.auth_test, token="wrong")["error"] == "invalid_auth"


async def with_the_async_client():
    slack = AsyncWebClient(token=TOKEN, base_url=f"{GATEWAY}/slack/team/api/")
    ts = (await slack.chat_postMessage(channel="C1", text="async"))["ts"]
    assert ts in (await slack.chat_getPermalink(channel="C1", message_ts=ts))["permalink"]
    gone = await slack.chat_postMessage(channel="C1", text="async, gone soon")
    await slack.chat_delete(channel="C1", ts=gone["ts"])
    await slack.files_upload_v2(
        channel="C1", content="x", filename="b.txt", initial_comment="async file"
    )


def with_the_webhook_client():
    hook = WebhookClient(f"{GATEWAY}/slack/alerts/webhook/{TOKEN}")
    assert hook.send(text="python hook", blocks=BLOCKS).body == "ok"
    assert [hook.send(text=text).status_code for text in (HELD, BLOCKED)] == [202, 403]


with_the_web_client()
asyncio.run(with_the_async_client())
with_the_webhook_client()
