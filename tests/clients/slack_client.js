// Slack's own Node clients against the gateway. Each assertion is about what their user sees.
const assert = require("node:assert/strict");
const { WebClient } = require("@slack/web-api");
const { IncomingWebhook } = require("@slack/webhook");

const { PUBGATE_URL, PUBGATE_TOKEN, HELD_TEXT, BLOCKED_TEXT } = process.env;
const blocks = [{ type: "section", text: { type: "mrkdwn", text: "Grüße" } }];
const refusedAs = (code) => (error) => error.data.error === code;

async function main() {
  const slack = new WebClient(PUBGATE_TOKEN, { slackApiUrl: `${PUBGATE_URL}/slack/team/api/` });
  assert.equal((await slack.auth.test()).user, "bot");
  const { ts } = await slack.chat.postMessage({ channel: "C1", text: "node", blocks, unfurl_links: false, token: PUBGATE_TOKEN });
  await slack.chat.update({ channel: "C1", ts, text: "node, updated" });
  assert.ok((await slack.chat.getPermalink({ channel: "C1", message_ts: ts })).permalink.includes(ts));
  await slack.chat.delete({ channel: "C1", ts: (await slack.chat.postMessage({ channel: "C1", text: "gone soon" })).ts });
  await slack.filesUploadV2({ channel_id: "C1", file: Buffer.from("a;b"), filename: "a.csv", initial_comment: "node file" });
  await assert.rejects(slack.chat.postMessage({ channel: "C1", text: HELD_TEXT }), refusedAs("pubgate_held"));
  await assert.rejects(slack.chat.postMessage({ channel: "C1", text: BLOCKED_TEXT }), refusedAs("pubgate_blocked"));
  await assert.rejects(slack.users.list(), refusedAs("unknown_method"));

  const hook = new IncomingWebhook(`${PUBGATE_URL}/slack/alerts/webhook/${PUBGATE_TOKEN}`);
  assert.equal((await hook.send({ text: "node hook", blocks })).text, "ok");
  assert.equal((await hook.send(HELD_TEXT)).text.error, "pubgate_held");
  await assert.rejects(hook.send(BLOCKED_TEXT), (error) => error.original.response.status === 403);
}

main();
