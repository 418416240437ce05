import { graphql } from "@/gql";

graphql(`fragment Money on Money { amount currency }`);
graphql(`fragment Point on Point { lat lng }`);
graphql(`fragment PageInfo on PageInfo { hasNextPage endCursor }`);
graphql(`fragment Item on OrderItem { dishId name quantity options { id name } }`);
graphql(`
  fragment Dish on Dish {
    id name description section soldOut
    price { ...Money }
    optionGroups { name least most options { id name soldOut price { ...Money } } }
  }
`);
