import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { Logo } from "@/ui/Logo";
import { Notice } from "@/ui/States";
import { readLink, signIn } from "./storage";

const TOKEN = /^[\w-]+\.[\w-]+\.[\w-]+$/;

export function SignIn({ hasLapsed = false }) {
  const submit = (text: string) => {
    const session = readLink(text) ?? { token: text.replace(/^Bearer /i, ""), isDemo: false };
    if (!TOKEN.test(session.token)) throw new Error("that is neither a sign-in link nor a token");
    signIn(session);
  };
  return (
    <main className="doorway">
      <div className="card stack roomy">
        <Logo />
        <h1>Sign in to Waybill</h1>
        {hasLapsed && (
          <Notice tone="warning">That sign-in has expired or is not valid here. Ask for a new link.</Notice>
        )}
        <Form submit="Sign in" onSubmit={(values) => submit(values.text("token"))}>
          <Field label="Sign-in link or token" name="token" type="password" autoComplete="off" required />
        </Form>
        <p className="muted small">
          Your admin can send you a link. The first admin makes a token on the server:
        </p>
        <code className="block">waybill token --tenant NAME --role admin --sub me</code>
      </div>
    </main>
  );
}
