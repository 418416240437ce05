import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { MINUTE } from "@/lib/format";

const Restaurants = graphql(`
  query Restaurants($after: String) {
    page: restaurants(first: 500, after: $after) {
      nodes { id name location { ...Point } region currency isOpen takesOrders preparationMinutes baseFee { ...Money } }
      pageInfo { ...PageInfo }
    }
  }
`);

export const useRestaurants = () => usePages(Restaurants, {}, { all: true, every: MINUTE });
