//! The arguments that steer the router.
