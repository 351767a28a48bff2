"""The browser playground: requests in, frames of `centroidal.steps` out. The page in `web/` only draws."""
