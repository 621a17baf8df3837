mod command;
mod sdk;
