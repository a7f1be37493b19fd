"""What gets no skeleton: `shapes` that no body has, and whatever fits none of the `body_plans` of creatures."""
