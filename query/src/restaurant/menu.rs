//! Dishes and their options in GraphQL.

use std::sync::Arc;

use async_graphql::{ID, Object, SimpleObject};
use domain::restaurant::MenuItem;

use crate::values::{Money, id_of};

/// A part of a menu.
#[derive(SimpleObject)]
pub struct MenuSection {
    /// Null for the dishes that are in no section.
    pub name: Option<String>,
    pub dishes: Vec<Dish>,
}

/// A choice such as size or toppings, of which a customer takes from `least` to `most` options.
#[derive(SimpleObject)]
pub struct OptionGroup {
    name: String,
    least: u32,
    most: u32,
    options: Vec<DishOption>,
}

/// Something that can be chosen with a dish.
#[derive(SimpleObject)]
pub struct DishOption {
    /// It stays the same through edits that keep the names of the option and its group.
    id: ID,
    name: String,
    /// Added to the dish's price.
    price: Money,
    sold_out: bool,
}

pub struct Dish(pub Arc<MenuItem>);

/// Something on a menu.
#[Object]
impl Dish {
    async fn id(&self) -> ID {
        id_of(self.0.dish.id)
    }

    async fn name(&self) -> &str {
        &self.0.dish.name
    }

    async fn description(&self) -> Option<&str> {
        self.0.dish.description.as_deref()
    }

    async fn section(&self) -> Option<&str> {
        self.0.dish.section.as_deref()
    }

    /// Without options.
    async fn price(&self) -> Money {
        Money(self.0.dish.price)
    }

    async fn sold_out(&self) -> bool {
        self.0.is_sold_out(None)
    }

    async fn option_groups(&self) -> Vec<OptionGroup> {
        let groups = self.0.dish.option_groups.iter().map(|group| {
            let options = group.options.iter().map(|option| DishOption {
                id: id_of(option.id),
                name: option.name.clone(),
                price: Money(option.price),
                sold_out: self.0.is_sold_out(Some(option.id)),
            });
            OptionGroup {
                name: group.name.clone(),
                least: group.least,
                most: group.most,
                options: options.collect(),
            }
        });
        groups.collect()
    }
}
