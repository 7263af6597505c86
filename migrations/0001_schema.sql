-- Everything lives in the schema `pubgate`, which each connection has as its search path.
--
-- No column holds free text. What an agent, a person or a destination wrote is in a `sealed_`
-- column, encrypted before it leaves the gateway.
--
-- The tables that every draft writes to have no foreign keys: each would cost a look-up and a row
-- lock per draft, and their rows are only ever written together, in one statement.

CREATE TYPE state AS ENUM (
    'received', 'held', 'cleared', 'sending', 'unknown',
    -- Final from here on.
    'verified', 'accepted', 'mismatch', 'failed', 'blocked', 'rejected', 'expired', 'cancelled'
);
CREATE TYPE verdict AS ENUM ('allow', 'review', 'block');
CREATE TYPE tier AS ENUM ('R2', 'R3', 'R4', 'R5');
CREATE TYPE reason AS ENUM (
    'secret', 'block_listed', 'decoding_budget', 'unreadable', 'destination_not_allowed', 'channel_not_allowed',
    'forbidden_by_policy', 'financial_commitment', 'special_category', 'many_people',
    'doubtful_secret', 'env_fragment', 'personal_data',
    'brand_statement', 'risky_code', 'unlisted_link', 'mass_mention', 'flagged_by_policy',
    'public_audience', 'held_earlier'
);
CREATE TYPE role AS ENUM ('reviewer', 'compliance', 'admin');
CREATE TYPE scope AS ENUM ('everything', 'tenant', 'agent', 'destination');
CREATE TYPE token_purpose AS ENUM ('api', 'session', 'link');

CREATE TABLE installation (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT one_row CHECK (singleton),
    wrapped_key bytea NOT NULL,
    -- Counts the changes of rules, config, registered secrets and allowances. Only a verdict of
    -- this generation lets a draft leave.
    generation integer NOT NULL DEFAULT 0,
    policy_fingerprint bytea,
    -- What commands need to know of the config, so that they work without it.
    has_config_file boolean NOT NULL DEFAULT false,
    destinations text[] NOT NULL DEFAULT '{}',
    public_url text
);

-- Who acts.

CREATE TABLE agents (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    name text NOT NULL,
    -- Blocked drafts from before this time no longer count against the budget.
    resumed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT agent_name_is_unique UNIQUE (tenant, name)
);

CREATE TABLE users (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    -- The name in lower case, which is how people are looked up.
    login text NOT NULL CONSTRAINT login_is_unique UNIQUE,
    password_hash text,
    sealed_totp_seed bytea,
    last_totp_step bigint NOT NULL DEFAULT 0
);

CREATE TABLE user_roles (
    user_id uuid REFERENCES users,
    tenant text,
    role role,
    PRIMARY KEY (user_id, tenant, role)
);

CREATE TABLE tokens (
    id uuid PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    purpose token_purpose NOT NULL,
    agent_id uuid REFERENCES agents,
    user_id uuid REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    CONSTRAINT token_has_one_holder CHECK (num_nonnulls(agent_id, user_id) = 1),
    CONSTRAINT agents_have_only_api_tokens CHECK (agent_id IS NULL OR purpose = 'api')
);

-- Tries at a password or one-time code, by a keyed hash of the account's name.
CREATE TABLE guesses (
    account bytea PRIMARY KEY,
    count integer NOT NULL,
    expires_at timestamptz NOT NULL
);

-- What holds agents back.

CREATE TABLE switches (
    scope scope,
    name text,
    PRIMARY KEY (scope, name)
);

CREATE TABLE usage (
    agent_id uuid,
    minute timestamptz,
    drafts integer NOT NULL,
    PRIMARY KEY (agent_id, minute)
);

CREATE TABLE paused_lanes (
    lane text PRIMARY KEY,
    until timestamptz NOT NULL,
    trouble_code text NOT NULL
);

-- What the scanner is told about this firm's values. Every hash here is keyed.

CREATE TABLE registered_secrets (
    id uuid PRIMARY KEY,
    fingerprint bytea NOT NULL,
    name_hash bytea NOT NULL,
    sealed_name bytea NOT NULL,
    -- Of the whole value and of its stretches, in the scanner's format.
    prints bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT registered_once UNIQUE (name_hash, fingerprint)
);

CREATE TABLE allowances (
    fingerprint bytea PRIMARY KEY,
    sealed_reason bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The queue: one narrow row a draft, which is all that a change of state rewrites.

CREATE TABLE drafts (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    agent_id uuid NOT NULL,
    token_id uuid NOT NULL,
    destination text NOT NULL,
    -- Only ever a channel from the config.
    channel text,
    lane text NOT NULL,
    revision integer NOT NULL DEFAULT 1,
    state state NOT NULL,
    generation integer NOT NULL,
    verdict verdict,
    tier tier,
    reasons reason[] NOT NULL,
    action_hash bytea,
    attempts integer NOT NULL DEFAULT 0,
    -- What an adapter needs to carry on where an attempt ended.
    sealed_checkpoint bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The draft does not leave before this time.
    due_at timestamptz NOT NULL,
    -- When a lease runs out, or the destination is next asked about an unknown outcome.
    check_at timestamptz,
    -- When the wait for a person ends, or an approval lapses.
    expires_at timestamptz,
    finished_at timestamptz,
    CONSTRAINT finished_when_final CHECK ((finished_at IS NOT NULL) = (state >= 'verified')),
    CONSTRAINT only_judged_drafts_leave CHECK (state NOT BETWEEN 'cleared' AND 'failed' OR verdict IS NOT NULL AND verdict <> 'block')
);
CREATE INDEX drafts_to_judge ON drafts (generation) WHERE finished_at IS NULL AND state <= 'cleared';
CREATE INDEX drafts_to_send ON drafts (lane, due_at, id) WHERE state = 'cleared';
CREATE INDEX drafts_to_check ON drafts (check_at) WHERE check_at IS NOT NULL;
CREATE INDEX drafts_to_expire ON drafts (expires_at) WHERE expires_at IS NOT NULL AND finished_at IS NULL;
CREATE INDEX drafts_to_review ON drafts (id) WHERE state = 'held';
CREATE INDEX drafts_in_trouble ON drafts (id) WHERE state IN ('unknown', 'mismatch', 'failed', 'expired');
CREATE INDEX drafts_blocked ON drafts (agent_id, finished_at) WHERE state = 'blocked';

CREATE TABLE revisions (
    draft_id uuid,
    revision integer,
    sealed_action bytea NOT NULL,
    -- Sealed, because a finding's path is made of the draft's own keys. NULL if there are none.
    sealed_findings bytea,
    -- The number of findings by category, for the data-flow log.
    categories jsonb,
    PRIMARY KEY (draft_id, revision)
);
-- Ciphertext does not compress.
ALTER TABLE revisions ALTER sealed_action SET STORAGE EXTERNAL, ALTER sealed_findings SET STORAGE EXTERNAL;

-- Recognises a repeated request. Both hashes are keyed.
CREATE TABLE requests (
    -- Of the agent and its idempotency key or, without one, of the agent and the request.
    key_hash bytea PRIMARY KEY,
    request_hash bytea NOT NULL,
    draft_id uuid NOT NULL
);

CREATE TABLE decisions (
    draft_id uuid NOT NULL REFERENCES drafts,
    action_hash bytea NOT NULL,
    user_id uuid NOT NULL REFERENCES users,
    approves boolean NOT NULL,
    -- False once an approval has lapsed or the action has changed.
    stands boolean NOT NULL DEFAULT true,
    sealed_comment bytea,
    decided_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX decisions_of_draft ON decisions (draft_id);

-- Committed before the request leaves.
CREATE TABLE attempts (
    draft_id uuid,
    number integer,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    trouble_code text,
    -- The remote id, the link and the destination's own words.
    sealed_report bytea,
    PRIMARY KEY (draft_id, number)
);

-- The audit trail: ids, codes, counts and keyed hashes only.
CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    tenant text NOT NULL,
    kind text NOT NULL,
    -- The agent or person who acted. NULL for the gateway itself and the command line.
    actor_id uuid,
    draft_id uuid,
    action_hash bytea,
    detail jsonb
);
CREATE INDEX events_of_draft ON events (draft_id);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'audit events are append-only';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
