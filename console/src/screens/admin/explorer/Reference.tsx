import { useQuery } from "@tanstack/react-query";
import {
  buildClientSchema,
  type GraphQLNamedType,
  type GraphQLType,
  getIntrospectionQuery,
  getNamedType,
  type IntrospectionQuery,
  isEnumType,
} from "graphql";
import { useState } from "react";
import { useApi } from "@/api/Connection";
import { ApiError } from "@/api/client";
import { Button } from "@/ui/Button";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/States";

type Member = { name: string; description?: string | null; type?: GraphQLType; args?: readonly Member[] };

function membersOf(type?: GraphQLNamedType): readonly Member[] {
  if (isEnumType(type)) return type.getValues();
  return type && "getFields" in type ? Object.values(type.getFields()) : [];
}

/** The schema, one type at a time, as the server describes it. */
export function Reference() {
  const api = useApi();
  const [[name, search], show] = useState(["Query", ""]);
  const schema = useQuery({
    queryKey: ["schema"],
    staleTime: "static",
    queryFn: async () => {
      const { data, errors } = await api.send<IntrospectionQuery>(getIntrospectionQuery(), {});
      if (!data) throw ApiError.of(errors);
      return buildClientSchema(data);
    },
  });
  const signature = ({ name, type, args = [] }: Member) => (
    <span key={name}>
      {name}
      {args.length > 0 && (
        <span className="muted">({args.flatMap((arg, place) => [place > 0 && ", ", signature(arg)])})</span>
      )}
      {type && ": "}
      {type && (
        <button type="button" className="type" onClick={() => show([getNamedType(type).name, ""])}>
          {String(type)}
        </button>
      )}
    </span>
  );
  return (
    <section className="card stack reference" aria-label="Schema">
      <div className="row wrap">
        {["Query", "Mutation", "Subscription"].map((root) => (
          <Button key={root} aria-pressed={root === name} onClick={() => show([root, ""])}>
            {root}
          </Button>
        ))}
      </div>
      <Field
        label={`Fields of ${name}`}
        type="search"
        placeholder="Search"
        value={search}
        onChange={({ target }) => show([name, target.value])}
      />
      <Loaded from={schema}>
        {(schema) => (
          <>
            <p className="muted small">{schema.getType(name)?.description}</p>
            <ul className="list">
              {membersOf(schema.getType(name))
                .filter((member) => member.name.toLowerCase().includes(search.toLowerCase()))
                .map((member) => (
                  <li key={member.name}>
                    <code>{signature(member)}</code>
                    <p className="muted small">{member.description}</p>
                  </li>
                ))}
            </ul>
          </>
        )}
      </Loaded>
    </section>
  );
}
