import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: "../schema/schema.graphql",
  documents: ["src/**/*.{ts,tsx}", "!src/gql/**"],
  generates: {
    "src/gql/": {
      preset: "client",
      presetConfig: { fragmentMasking: false },
      config: {
        documentMode: "string",
        enumsAsTypes: true,
        skipTypename: true,
        strictScalars: true,
        useTypeImports: true,
        scalars: {
          DateTime: "string",
          Date: "string",
          Decimal: "string",
          GeoJSON: "geojson#Geometry",
          CloudEvent: "unknown",
        },
      },
    },
  },
} satisfies CodegenConfig;
