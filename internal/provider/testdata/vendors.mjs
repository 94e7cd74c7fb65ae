// Sends the request on standard input through a vendor's own SDK. Run it where the SDKs are installed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(process.cwd() + "/");
const { sdk, model, body, signed } = JSON.parse(readFileSync(0, "utf8"));
const { OAuth2Client } = require("google-auth-library");
const authClient = new OAuth2Client();
authClient.credentials = { access_token: "google-token" };
authClient.quotaProjectId = "payer";

// Anthropic's SDKs default to a later version of Messages than smith speaks, and take this field to choose another.
let stream;
if (sdk === "gemini") {
  const { GoogleGenAI } = require("@google/genai");
  const client = new GoogleGenAI({ vertexai: true, apiVersion: "v1", googleAuthOptions: { authClient } });
  const { contents, generationConfig, ...config } = body;
  stream = await client.models.generateContentStream({ model, contents, config: { ...generationConfig, ...config } });
} else if (sdk === "vertex") {
  const { AnthropicVertex } = require("@anthropic-ai/vertex-sdk");
  stream = await new AnthropicVertex({ authClient }).messages.create({ ...body, model, anthropic_version: "vertex-2023-10-16" });
} else {
  const { AnthropicBedrock } = require("@anthropic-ai/bedrock-sdk");
  stream = await new AnthropicBedrock().messages.create({ ...body, model, anthropic_version: "bedrock-2023-05-31" });
}
for await (const event of stream) {
  process.stdout.write(event.delta?.text ?? event.text ?? "");
}

// Signs smith's own request again, as AWS would to check it.
if (signed) {
  const { SignatureV4 } = require("@smithy/signature-v4");
  const { Sha256 } = require("@aws-crypto/sha256-js");
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_REGION } = process.env;
  const credentials = { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY, sessionToken: AWS_SESSION_TOKEN };
  const signer = new SignatureV4({ service: "bedrock", region: AWS_REGION, credentials, sha256: Sha256, applyChecksum: false });
  const again = await signer.sign({ method: "POST", ...signed }, { signingDate: new Date(signed.time) });
  process.stdout.write("\n" + again.headers.authorization);
}
