# At https://api.slack.com/apps choose "Create New App", then "From a manifest".
# Keep the app to your own workspace: Slack limits how often distributed apps may read the history.
display_information:
  name: pubgate
  description: Publishes what AI agents write, once it has been checked.
features:
  bot_user:
    display_name: pubgate
oauth_config:
  scopes:
    bot:
      - chat:write # posting, updating and deleting
      - chat:write.customize # `username`, `icon_emoji` and `icon_url`
      - channels:history # reading back in public channels
      - groups:history # reading back in private channels
      - files:write # sending and deleting files
      - files:read # reading back a message's files
settings:
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
