"""Commands and events: their only definition. The build derives the TypeScript types from every module here."""
