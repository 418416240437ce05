import { useRead } from "@/api/hooks";
import { graphql } from "@/gql";

const Zone = graphql(`query Zone { now fleetSettings { timeZone } }`);

/** The tenant's time zone, and the time at which a screen was opened. */
export const useZone = () => useRead(Zone, {});
