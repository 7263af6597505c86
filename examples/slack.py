"""Slack's own client behind pubgate: only the base URL and the token differ.

pip install slack_sdk
PUBGATE_URL=http://127.0.0.1:8080 PUBGATE_TOKEN=… CHANNEL=C024BE91L python slack.py
"""

import os
import sys

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError


def main() -> None:
    # `team` is the destination's name in pubgate's config.
    slack = WebClient(
        token=os.environ["PUBGATE_TOKEN"],
        base_url=f"{os.environ['PUBGATE_URL']}/slack/team/api/",
    )
    try:
        posted = slack.chat_postMessage(channel=os.environ["CHANNEL"], text="Release 4.2 is out.")
    except SlackApiError as error:
        if error.response["error"] != "pubgate_held":
            sys.exit(f"{error.response['error']}: {error.response['detail']}")
        print("It waits for review:", error.response["review_url"])
    else:
        print("Posted as", posted["ts"])


if __name__ == "__main__":
    main()
