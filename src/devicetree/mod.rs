//! Reading devicetrees.
