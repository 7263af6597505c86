// A real OpenID provider on loopback, with one client and a login page that asks for no password.
//
//   node server.mjs MODULES SETTINGS
//
// SETTINGS is a JSON file: {issuer, secret, redirect_uri, accounts, groups_in_id_token}.
// `accounts` names a file of claims by subject, which is read at each login.
// It prints one line when it is ready, and ends when its standard input closes.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

// It warns that it keeps its state in memory, which is wanted here.
console.warn = () => {};

const [modules, settingsFile] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));
const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const settings = read(settingsFile);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(settings.issuer, {
  clients: [{ client_id: "pubgate", client_secret: settings.secret, redirect_uris: [settings.redirect_uri] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  pkce: { required: () => true },
  claims: { openid: ["sub"], profile: ["preferred_username", "groups"], email: ["email"] },
  conformIdTokenClaims: !settings.groups_in_id_token,
  ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  // The built-in pages load a font from elsewhere.
  features: { devInteractions: { enabled: false } },
  renderError: (context, error) => { context.body = error; },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...read(settings.accounts)[sub] }) }),
  // As for a firm's own application, nobody is asked for consent.
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope("openid profile email");
    await grant.save();
    return grant;
  },
});

const protocol = provider.callback();
const { hostname, port } = new URL(settings.issuer);
createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return protocol(request, response);
  if (request.method !== "POST") {
    response.setHeader("content-type", "text/html");
    return response.end('<form method="post"><input name="subject"><button id="login">Log in</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("subject");
  await provider.interactionFinished(request, response, accountId ? { login: { accountId } } : { error: "access_denied" });
}).listen(port, hostname, () => console.log("ready"));

process.stdin.on("end", () => process.exit()).resume();
