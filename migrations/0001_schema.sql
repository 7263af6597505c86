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
    'verified', 'accepted', 'mismatch', 'retracted', 'shadowed', 'failed', 'blocked', 'rejected', 'expired', 'cancelled'
);
CREATE TYPE verdict AS ENUM ('allow', 'review', 'block');
CREATE TYPE tier AS ENUM ('R2', 'R3', 'R4', 'R5');
CREATE TYPE reason AS ENUM (
    'secret', 'block_listed', 'decoding_budget', 'unreadable', 'destination_not_allowed', 'channel_not_allowed',
    'operation_not_allowed', 'not_own_post', 'post_not_found', 'post_changed', 'content_not_accepted',
    'forbidden_by_policy', 'forbidden_in_country', 'file_type_not_allowed', 'unreadable_file',
    'financial_commitment', 'special_category', 'many_people', 'follows_consequential',
    'doubtful_secret', 'env_fragment', 'personal_data',
    'brand_statement', 'risky_code', 'image', 'unscanned_file', 'unlisted_link', 'mass_mention', 'flagged_by_policy',
    'public_audience', 'edited_by_others', 'revised', 'like_rejected', 'held_earlier'
);
CREATE TYPE operation AS ENUM ('read', 'draft', 'publish', 'update', 'retract');
CREATE TYPE role AS ENUM ('reviewer', 'compliance', 'admin');
CREATE TYPE token_purpose AS ENUM ('api', 'session', 'link', 'reset', 'second_step', 'database');
CREATE TYPE erasure AS ENUM ('due', 'request', 'retention');
CREATE TYPE language AS ENUM ('en', 'de');
CREATE TYPE audience AS ENUM ('internal', 'external', 'public');
CREATE TYPE notice AS ENUM ('waiting', 'reminder', 'password');
CREATE TYPE strength AS ENUM ('delegated_token', 'token', 'database_role', 'link', 'password', 'oidc', 'totp', 'oidc_fresh');

CREATE TABLE installation (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT one_row CHECK (singleton),
    wrapped_key bytea NOT NULL,
    -- Counts the changes of rules, config, registered secrets and allowances. Only a verdict of
    -- this generation lets a draft leave.
    generation integer NOT NULL DEFAULT 0,
    policy_fingerprint bytea,
    -- Keyed hashes of the destinations' credentials, so that nodes without them catch them too.
    credential_prints bytea NOT NULL DEFAULT '',
    has_config_file boolean NOT NULL DEFAULT false,
    public_url text,
    -- Counts the runs of `pubgate reload`.
    reloads integer NOT NULL DEFAULT 0
);

CREATE TABLE reload_answers (
    reload integer NOT NULL,
    sealed_answer bytea NOT NULL
);

-- What commands and decisions need to know of the config in force.

CREATE TABLE tenants (
    name text PRIMARY KEY,
    r4_approvers smallint NOT NULL
);

CREATE TABLE destinations (
    name text PRIMARY KEY,
    tenant text NOT NULL,
    -- Logins. NULL lets each of the tenant's reviewers decide.
    reviewers text[],
    deputies text[] NOT NULL
);

-- Who has been behind each destination, from when on.
CREATE TABLE places (
    destination text,
    since timestamptz,
    recipient text,
    service text NOT NULL,
    country text,
    tenant text NOT NULL,
    PRIMARY KEY (destination, since)
);

-- Who acts.

CREATE TABLE agents (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    name text NOT NULL,
    -- An agent that moves to another tenant is a new one. The name means the latest.
    configured_at timestamptz NOT NULL DEFAULT now(),
    -- Blocked drafts from before this time no longer count against the budget.
    resumed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT agent_name_is_unique UNIQUE (name, tenant)
);

CREATE TABLE users (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    -- The name in lower case, which is how people are looked up.
    login text NOT NULL CONSTRAINT login_is_unique UNIQUE,
    password_hash text,
    sealed_totp_seed bytea,
    last_totp_step bigint NOT NULL DEFAULT 0,
    sealed_email bytea,
    email_hash bytea,
    wants_mail boolean NOT NULL DEFAULT true,
    -- Of their mail: the one in which they last signed in.
    language language,
    -- A keyed hash of the identity provider's issuer and subject.
    oidc_identity bytea CONSTRAINT identity_is_unique UNIQUE,
    -- An admin has revoked their last role, so no group gives them any.
    locked_out boolean NOT NULL DEFAULT false,
    CONSTRAINT providers_people_have_their_own_names CHECK ((oidc_identity IS NOT NULL) = (login LIKE '%:%'))
);

CREATE TABLE user_roles (
    user_id uuid REFERENCES users,
    tenant text,
    role role,
    PRIMARY KEY (user_id, tenant, role)
);

-- What an admin has revoked, and the identity provider's groups therefore do not give.
CREATE TABLE withheld_roles (
    user_id uuid REFERENCES users,
    tenant text,
    role role,
    PRIMARY KEY (user_id, tenant, role)
);

-- Browsers that are away at the identity provider.
CREATE TABLE oidc_visits (
    -- A keyed hash of the issuer, the browser's cookie and the `state`.
    id uuid PRIMARY KEY,
    sealed_visit bytea NOT NULL,
    began_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL DEFAULT now() + interval '10 minutes'
);
CREATE INDEX oidc_visits_by_age ON oidc_visits (began_at);

-- Who may decide the drafts for each destination.
CREATE VIEW deciders AS
SELECT DISTINCT d.tenant, d.name AS destination, u.id AS user_id,
    u.sealed_totp_seed IS NOT NULL OR u.oidc_identity IS NOT NULL AS can_reauthenticate,
    u.sealed_email IS NOT NULL AND u.wants_mail AS takes_mail, u.login = ANY (d.deputies) AS is_deputy
FROM destinations d JOIN user_roles r USING (tenant) JOIN users u ON u.id = r.user_id
WHERE r.role IN ('reviewer', 'admin') AND (d.reviewers IS NULL OR u.login = ANY (d.reviewers || d.deputies));

CREATE TABLE tokens (
    id uuid PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    purpose token_purpose NOT NULL,
    strength strength NOT NULL,
    agent_id uuid REFERENCES agents,
    user_id uuid REFERENCES users,
    -- The tokens that this one was delegated from, the first first, and then itself.
    chain uuid[] NOT NULL,
    -- The scopes and budgets that it got on the way.
    delegation jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    last_used_at timestamptz,
    revoked_at timestamptz,
    CONSTRAINT token_has_one_holder CHECK (num_nonnulls(agent_id, user_id) = 1),
    CONSTRAINT agents_do_not_sign_in CHECK (agent_id IS NULL OR purpose IN ('api', 'database')),
    CONSTRAINT delegated_tokens_expire CHECK (delegation IS NULL OR expires_at IS NOT NULL)
);
CREATE INDEX tokens_of_agent ON tokens (agent_id);

-- Tries at a password or one-time code, by a keyed hash of the account's name.
CREATE TABLE guesses (
    account bytea PRIMARY KEY,
    count integer NOT NULL,
    expires_at timestamptz NOT NULL
);

-- What holds agents back.

-- A stop covers the drafts that match all four. An empty one matches any.
CREATE TABLE switches (
    tenant text,
    agent text,
    destination text,
    operation text,
    cause text NOT NULL,
    stopped_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, agent, destination, operation)
);

CREATE TABLE usage (
    -- An agent, a delegated token or a destination.
    account uuid,
    minute timestamptz,
    drafts bigint NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0,
    dry_runs bigint NOT NULL DEFAULT 0,
    tokens bigint NOT NULL DEFAULT 0,
    denials bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (account, minute)
);

-- What counts against a budget: all of a run's usage, and any other account's of the last hour.
CREATE FUNCTION usage_of(payer uuid, is_run boolean) RETURNS SETOF usage LANGUAGE sql STABLE AS $$
    SELECT * FROM usage WHERE account = payer AND minute > CASE WHEN is_run THEN '-infinity' ELSE now() - interval '1 hour' END
$$;

-- For a day after a rejection, or after an agent has taken a draft out of review, to recognise near copies.
CREATE TABLE rejections (
    agent_id uuid,
    draft_id uuid,
    tier tier NOT NULL,
    sealed_sketch bytea NOT NULL,
    rejected_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (agent_id, draft_id)
);

-- What admins have yet to be told.
CREATE TABLE alerts (
    tenant text,
    kind text,
    -- The name of an agent or a destination.
    subject text,
    raised_at timestamptz NOT NULL DEFAULT now(),
    -- NULL once they have been told.
    due_at timestamptz DEFAULT now(),
    PRIMARY KEY (tenant, kind, subject)
);

-- What reviewers have yet to be told. However much happens, a recipient has one row of each kind.
CREATE TABLE notices (
    -- Empty for a person, and the nil id for a tenant's webhooks.
    tenant text,
    user_id uuid,
    kind notice,
    -- These count the occasions, so that one which comes up during a send is not lost.
    raised bigint NOT NULL DEFAULT 1,
    told bigint NOT NULL DEFAULT 0,
    raised_at timestamptz NOT NULL DEFAULT now(),
    not_before timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, user_id, kind)
);

CREATE TABLE paused_lanes (
    lane text PRIMARY KEY,
    until timestamptz NOT NULL,
    trouble_code text NOT NULL
);

CREATE TABLE paced_lanes (
    lane text PRIMARY KEY,
    -- When the sends so far would have ended at the steady rate.
    booked_until timestamptz NOT NULL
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

-- Names and contact details that need no review in one lane, while it has no wider audience.
CREATE TABLE allowed_names (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    destination text NOT NULL,
    channel text,
    audience audience NOT NULL,
    kind text NOT NULL,
    sealed_value bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The queue: one narrow row a draft, which is all that a change of state rewrites.

CREATE TABLE drafts (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    agent_id uuid NOT NULL,
    -- NULL where a person takes back what the agent sent.
    token_id uuid,
    -- That token's, for the audit events.
    chain uuid[],
    destination text NOT NULL,
    -- Only ever a channel from the config.
    channel text,
    lane text NOT NULL,
    operation operation NOT NULL,
    -- A keyed hash that names the post or message which this draft changes, or has made.
    post bytea,
    -- The draft that this one takes back.
    undoes uuid,
    -- The draft in whose thread this one goes, once that is delivered.
    parent uuid,
    has_callback boolean NOT NULL DEFAULT false,
    -- What every verdict on it includes, because of an earlier draft or revision.
    carried reason,
    revision integer NOT NULL DEFAULT 1,
    -- Whether a person wrote that revision.
    edited boolean NOT NULL DEFAULT false,
    state state NOT NULL,
    generation integer NOT NULL,
    verdict verdict,
    tier tier,
    reasons reason[] NOT NULL,
    action_hash bytea,
    approvals_needed smallint NOT NULL,
    shadow boolean NOT NULL,
    -- What a change amounts to besides: an update can publish a post, or take one down.
    implied operation[] NOT NULL DEFAULT '{}',
    -- While it is held: 1 once reviewers have been told, and 2 once they have been reminded.
    notices smallint NOT NULL DEFAULT 0,
    -- Whether a person has dealt with what went wrong.
    dismissed boolean NOT NULL DEFAULT false,
    -- Why its content is gone, or that it is to go once the draft has ended.
    erasure erasure,
    -- Whether it was open in a backup, so that it may have been sent since. Until a person has said.
    restored boolean NOT NULL DEFAULT false,
    -- Whether it came with so much that the policy worker takes it apart from the others.
    is_large boolean NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    -- What an adapter needs to carry on where an attempt ended.
    sealed_checkpoint bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The draft does not leave before this time.
    due_at timestamptz NOT NULL,
    -- When a lease runs out, or the destination is next asked about a post or an unknown outcome.
    check_at timestamptz,
    -- The draft's own `expires_at`.
    deadline timestamptz,
    -- That, or sooner: when the wait for a person ends, or an approval lapses.
    expires_at timestamptz,
    finished_at timestamptz,
    CONSTRAINT finished_when_final CHECK ((finished_at IS NOT NULL) = (state >= 'verified')),
    CONSTRAINT only_judged_drafts_leave CHECK (state NOT BETWEEN 'cleared' AND 'failed' OR verdict IS NOT NULL AND verdict <> 'block')
);
-- While a queue is short, the planner takes any index whose condition a query implies, and keeps to it once the queue
-- is long. It cannot see through `coalesce`, which therefore ties an index and its queries to each other.
CREATE INDEX drafts_to_judge ON drafts (is_large, generation, id) WHERE finished_at IS NULL AND state <= 'cleared';
CREATE INDEX drafts_to_send ON drafts (lane, due_at, id) WHERE state = 'cleared';
CREATE INDEX drafts_to_check ON drafts (check_at) WHERE check_at IS NOT NULL;
CREATE INDEX drafts_to_expire ON drafts (expires_at) WHERE expires_at IS NOT NULL AND finished_at IS NULL;
CREATE INDEX drafts_to_review ON drafts (id) INCLUDE (state, tenant, destination) WHERE state <= 'held';
CREATE INDEX drafts_to_announce ON drafts (notices, expires_at) WHERE coalesce(state = 'held', false) AND notices < 2;
CREATE INDEX drafts_in_trouble ON drafts (id) INCLUDE (tenant, destination)
    WHERE state IN ('unknown', 'mismatch', 'failed', 'expired') AND NOT dismissed;
CREATE INDEX drafts_blocked ON drafts (agent_id, finished_at) WHERE state = 'blocked';
CREATE INDEX drafts_to_erase ON drafts (id) WHERE erasure = 'due';
-- Leaves out the states that nearly every draft passes through, and that any page of drafts therefore has.
CREATE INDEX drafts_by_state ON drafts (state, id) WHERE coalesce(state NOT IN ('sending', 'verified', 'accepted'), false);
CREATE INDEX drafts_of_agent ON drafts (agent_id, id);
CREATE INDEX drafts_of_post ON drafts (post) WHERE post IS NOT NULL;
CREATE INDEX drafts_that_reply ON drafts (parent) WHERE parent IS NOT NULL AND finished_at IS NULL;
CREATE UNIQUE INDEX one_change_of_a_post_at_a_time ON drafts (post) WHERE post IS NOT NULL AND state IN ('sending', 'unknown') AND NOT restored;

CREATE TABLE revisions (
    draft_id uuid,
    revision integer,
    sealed_action bytea NOT NULL,
    -- Sealed, because a finding's path is made of the draft's own keys. NULL if there are none.
    sealed_findings bytea,
    -- The number of findings by category, for the data-flow log.
    categories jsonb,
    -- The bytes of the action's files, run together.
    sealed_files bytea,
    -- Keyed hashes of the names, addresses and numbers that were found, for subject requests.
    sealed_index bytea,
    PRIMARY KEY (draft_id, revision)
);
-- Ciphertext does not compress.
ALTER TABLE revisions ALTER sealed_action SET STORAGE EXTERNAL, ALTER sealed_findings SET STORAGE EXTERNAL,
    ALTER sealed_files SET STORAGE EXTERNAL, ALTER sealed_index SET STORAGE EXTERNAL;

CREATE FUNCTION is_large(sealed_action bytea, sealed_files bytea) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT length(sealed_action) + coalesce(length(sealed_files), 0) > 65536
$$;

-- The secrets of a blocked draft that an admin has replaced, each by its fingerprint or else its kind.
CREATE TABLE rotations (
    draft_id uuid,
    mark text,
    PRIMARY KEY (draft_id, mark)
);

-- Recognises a repeated request. Both hashes are keyed.
CREATE TABLE requests (
    -- Of the agent and its idempotency key or, without one, of the agent and the request.
    key_hash bytea PRIMARY KEY,
    request_hash bytea NOT NULL,
    draft_id uuid NOT NULL,
    -- When its caller was last left without an answer of success, unless one has followed.
    unanswered_at timestamptz
);

-- Charges a batch of new drafts to their accounts, if none repeats a request and each budget has room for all.
-- It is a function because what follows a lock must read afresh, and a statement reads as of its start.
CREATE FUNCTION charge_if_routine(
    keys bytea[], locks bigint[], payers uuid[], are_runs boolean[],
    more_drafts bigint[], more_bytes bigint[], most_drafts bigint[], most_bytes bigint[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(key) FROM unnest(locks) key;
    INSERT INTO usage (minute, account, drafts, bytes)
    SELECT date_trunc('minute', now()), * FROM unnest(payers, more_drafts, more_bytes)
    WHERE NOT EXISTS (SELECT FROM requests WHERE key_hash = ANY (keys))
        AND NOT EXISTS (SELECT FROM generate_subscripts(payers, 1) n WHERE (
            SELECT coalesce(sum(drafts), 0) + more_drafts[n] > most_drafts[n] OR coalesce(sum(bytes), 0) + more_bytes[n] > most_bytes[n]
            FROM usage_of(payers[n], are_runs[n])))
    ON CONFLICT (account, minute) DO UPDATE SET drafts = usage.drafts + excluded.drafts, bytes = usage.bytes + excluded.bytes;
    RETURN FOUND;
END $$;

CREATE TABLE decisions (
    draft_id uuid NOT NULL REFERENCES drafts,
    action_hash bytea NOT NULL,
    user_id uuid NOT NULL REFERENCES users,
    token_id uuid NOT NULL,
    strength strength NOT NULL,
    approves boolean NOT NULL,
    -- False once an approval has lapsed or the action has changed.
    stands boolean NOT NULL DEFAULT true,
    sealed_comment bytea,
    decided_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    CONSTRAINT approvals_expire CHECK (approves = (expires_at IS NOT NULL))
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
-- The outcome, which triples the row, then fits in the same page and needs no new index entry.
) WITH (fillfactor = 30);

-- Drafts of which an attempt may have left something behind at the destination.
CREATE TABLE strays (
    draft_id uuid PRIMARY KEY,
    due_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE callbacks (
    draft_id uuid,
    url_hash bytea,
    sealed_url bytea NOT NULL,
    -- Counts the states that there were to report.
    changes integer NOT NULL DEFAULT 0,
    tries integer NOT NULL DEFAULT 0,
    -- NULL while there is nothing to report.
    due_at timestamptz,
    PRIMARY KEY (draft_id, url_hash)
);
CREATE INDEX callbacks_due ON callbacks (due_at) WHERE due_at IS NOT NULL;

-- A trigger, so that none of the statements that end a draft can forget it.
CREATE FUNCTION call_back() RETURNS trigger LANGUAGE plpgsql SET search_path = pubgate AS $$
BEGIN
    UPDATE callbacks SET due_at = now(), tries = 0, changes = changes + 1 WHERE draft_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER call_back AFTER UPDATE OF state ON drafts FOR EACH ROW
    WHEN (NEW.has_callback AND NEW.state >= 'unknown' AND NEW.state <> OLD.state) EXECUTE FUNCTION call_back();

-- The audit trail: ids, codes, counts and keyed hashes only.
CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    tenant text NOT NULL,
    kind text NOT NULL,
    -- The agent or person who acted. NULL for the gateway itself and the command line.
    actor_id uuid,
    -- The agent's token that the draft or request came with, after those it was delegated from.
    chain uuid[],
    draft_id uuid,
    action_hash bytea,
    detail jsonb
);
CREATE INDEX events_of_draft ON events (draft_id);

CREATE TABLE signing_keys (
    number bigint PRIMARY KEY,
    sealed_seed bytea NOT NULL
);

CREATE TABLE seals (
    number bigint PRIMARY KEY,
    statement text NOT NULL,
    signature bytea NOT NULL,
    entries bytea NOT NULL
);
ALTER TABLE seals ALTER entries SET STORAGE EXTERNAL;

-- This stops accidents. What shows tampering is the seals.
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('pubgate.purging', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the audit trail is append-only';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON seals EXECUTE FUNCTION refuse_change();

-- Agents' runs.

CREATE TABLE runs (
    -- In a sandbox, that of its token.
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    agent_id uuid NOT NULL REFERENCES agents,
    -- A keyed hash of the agent and its session's id. NULL in a sandbox.
    session bytea UNIQUE,
    -- Those that the sandbox could reach.
    hosts text[],
    started_at timestamptz NOT NULL DEFAULT now(),
    last_at timestamptz NOT NULL DEFAULT now(),
    ends_at timestamptz,
    ended_at timestamptz,
    ending text,
    steps integer NOT NULL DEFAULT 0,
    tool_calls integer NOT NULL DEFAULT 0,
    cost float8 NOT NULL DEFAULT 0,
    -- Of what the model has seen.
    categories jsonb NOT NULL DEFAULT '{}',
    -- The agent's new drafts whose ids its tools have returned.
    drafts uuid[] NOT NULL DEFAULT '{}'
);
CREATE INDEX runs_of_draft ON runs USING gin (drafts);

CREATE TABLE steps (
    run_id uuid REFERENCES runs,
    id uuid,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    decision text,
    cost float8,
    sealed_text bytea,
    PRIMARY KEY (run_id, id)
);

-- Erasure and retention.

-- What is NULL matches any draft.
CREATE TABLE legal_holds (
    id uuid PRIMARY KEY,
    tenant text NOT NULL,
    agent text,
    destination text,
    since timestamptz,
    until timestamptz,
    drafts uuid[],
    created_at timestamptz NOT NULL,
    sealed_reason bytea NOT NULL
);

-- What an erasure did to which drafts. It does not say whom it erased.
CREATE TABLE receipts (
    id uuid PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    tenants text[] NOT NULL,
    user_id uuid REFERENCES users,
    drafts jsonb NOT NULL
);

CREATE TABLE purges (
    stock text PRIMARY KEY,
    cutoff timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    total bigint NOT NULL
);

-- What the compatible doors keep.

-- A file of Slack's upload flow, until a draft takes it.
CREATE TABLE uploads (
    id uuid PRIMARY KEY,
    agent_id uuid NOT NULL,
    -- Of the secret in the upload's address.
    ticket_hash bytea NOT NULL UNIQUE,
    length integer NOT NULL,
    sealed_description bytea NOT NULL,
    sealed_bytes bytea,
    -- Set in place of the bytes, once a draft has them.
    draft_id uuid,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '1 hour'
);
CREATE INDEX uploads_of_agent ON uploads (agent_id);
ALTER TABLE uploads ALTER sealed_bytes SET STORAGE EXTERNAL;

-- What a WordPress client is given for a post that has no id yet. It fits in 32 bits, far above any real one.
CREATE TABLE provisional_ids (
    number integer GENERATED ALWAYS AS IDENTITY (START WITH 1900000000) PRIMARY KEY,
    draft_id uuid NOT NULL UNIQUE,
    -- The post that this upload or term became part of.
    absorbed_by uuid
);
