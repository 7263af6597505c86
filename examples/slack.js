// Slack's own client behind pubgate: only the base URL and the token differ.
//
//   npm install @slack/web-api
//   PUBGATE_URL=http://127.0.0.1:8080 PUBGATE_TOKEN=… CHANNEL=C024BE91L node slack.js
const { WebClient } = require("@slack/web-api");

const { PUBGATE_URL, PUBGATE_TOKEN, CHANNEL } = process.env;
// `team` is the destination's name in pubgate's config.
const slack = new WebClient(PUBGATE_TOKEN, { slackApiUrl: `${PUBGATE_URL}/slack/team/api/` });

slack.chat.postMessage({ channel: CHANNEL, text: "Release 4.2 is out." }).then(
  (posted) => console.log("Posted as", posted.ts),
  (error) => {
    if (error.data?.error !== "pubgate_held") throw error;
    console.log("It waits for review:", error.data.review_url);
  },
);
