// An editor for a page that can work out nothing from an edit, and only hands it to the command.

startEditor(
  () => DATA.sentence,
  () => {},
);
