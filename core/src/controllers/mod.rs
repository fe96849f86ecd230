//! Configuration of the controllers.
