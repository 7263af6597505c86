-- The door for agents that have a database role and nothing else. Anyone may call its two functions,
-- and they serve only the roles that the config names. No table is granted to anyone.

CREATE TABLE agent_roles (
    role text PRIMARY KEY,
    agent_id uuid NOT NULL REFERENCES agents,
    destinations text[] NOT NULL,
    most_waiting bigint NOT NULL
);

-- Postgres has no key, so this is the one place where a draft is not encrypted, until a worker takes it.
CREATE TABLE inbox (
    id uuid PRIMARY KEY,
    agent_id uuid NOT NULL,
    token_id uuid NOT NULL,
    request jsonb,
    -- Workers take short ones many at a time.
    is_long boolean NOT NULL,
    idempotency_key text,
    due_at timestamptz NOT NULL DEFAULT now(),
    -- Its own id, or that of the draft that it repeats.
    draft_id uuid,
    -- Why it became no draft. These sentences never repeat the input.
    problem text,
    -- Whether it waited in a backup, so that it may have been sent since.
    restored boolean NOT NULL DEFAULT false,
    CONSTRAINT waits_or_is_settled CHECK (num_nonnulls(request, draft_id, problem) = 1)
);
CREATE INDEX inbox_waiting ON inbox (id) WHERE request IS NOT NULL;

-- In a function that runs as its owner, `current_user` is that owner. `SET ROLE` still shows in the setting.
CREATE FUNCTION calling_agent(OUT agent_id uuid, OUT token_id uuid, OUT destinations text[], OUT most_waiting bigint)
LANGUAGE plpgsql STABLE SET search_path = pubgate, pg_temp AS $$
DECLARE
    caller text := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    SELECT r.agent_id, t.id, r.destinations, r.most_waiting INTO agent_id, token_id, destinations, most_waiting
    FROM agent_roles r JOIN tokens t ON t.agent_id = r.agent_id AND purpose = 'database' AND revoked_at IS NULL
    WHERE r.role = caller;
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = format('the role %s is no agent of pubgate, or has been revoked', caller),
            HINT = 'Name it as database_role in an agent''s config.';
    END IF;
END $$;
REVOKE ALL ON FUNCTION calling_agent FROM PUBLIC;

CREATE FUNCTION submit_draft(
    destination text, content jsonb, labels text[] DEFAULT NULL, publish_at timestamptz DEFAULT NULL,
    idempotency_key text DEFAULT NULL, more jsonb DEFAULT '{}'
) RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pubgate, pg_temp AS $$
DECLARE
    agent record := calling_agent();
    body jsonb := coalesce(more, '{}') || jsonb_build_object('destination', destination, 'content', content, 'labels', labels, 'publish_at', publish_at);
    -- A UUIDv7 to the microsecond, so that drafts keep the order of their calls.
    micros bigint := extract(epoch FROM clock_timestamp()) * 1000000;
    new_id uuid := lpad(to_hex(micros / 1000), 12, '0') || '7' || lpad(to_hex(micros % 1000 * 4), 3, '0') || right(gen_random_uuid()::text, 17);
BEGIN
    IF destination IS NULL OR destination <> ALL (agent.destinations) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'this agent has no such destination', HINT = 'It may use: ' || array_to_string(agent.destinations, ', ');
    ELSIF jsonb_typeof(content) IS DISTINCT FROM 'object' OR jsonb_typeof(body) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'content and more must be JSON objects';
    ELSIF octet_length(idempotency_key) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'idempotency_key takes 1 to 255 bytes';
    ELSIF octet_length(body::text) > 8 << 20 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'a draft takes up to 8 MB here';
    ELSIF EXISTS (SELECT FROM inbox WHERE request IS NOT NULL AND agent_id = agent.agent_id OFFSET greatest(agent.most_waiting - 1, 0)) THEN
        RAISE configuration_limit_exceeded USING MESSAGE = 'too many of this agent''s drafts wait to be taken in; try again later';
    END IF;
    INSERT INTO inbox (id, agent_id, token_id, request, is_long, idempotency_key)
    VALUES (new_id, agent.agent_id, agent.token_id, body, octet_length(body::text) > 24576, idempotency_key);
    RETURN new_id;
END $$;

CREATE FUNCTION draft_status(draft uuid)
RETURNS TABLE (id uuid, state text, verdict text, tier text, reasons text[], problem text, review_url text)
-- Volatile, so that it sees a draft which the same statement has submitted.
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pubgate, pg_temp AS $$
    SELECT coalesce(d.id, i.id), coalesce(d.state::text, CASE WHEN i.problem IS NULL THEN 'received' ELSE 'refused' END),
           d.verdict::text, d.tier::text, d.reasons::text[],
           coalesce(i.problem, (SELECT trouble_code FROM attempts WHERE draft_id = d.id AND number = d.attempts)),
           (SELECT public_url FROM installation) || '/drafts/' || d.id
    FROM calling_agent() agent
    LEFT JOIN inbox i ON i.id = draft AND i.agent_id = agent.agent_id
    LEFT JOIN drafts d ON d.id = coalesce(i.draft_id, draft) AND d.agent_id = agent.agent_id
    WHERE i.id IS NOT NULL OR d.id IS NOT NULL
$$;

GRANT USAGE ON SCHEMA pubgate TO PUBLIC;
