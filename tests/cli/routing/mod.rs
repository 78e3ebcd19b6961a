mod properties;
mod random;
