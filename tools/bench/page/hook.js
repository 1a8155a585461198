// Stands first in the app's page, and hands its worker to the bench page around it.
window.Worker = class extends Worker {
  constructor(...options) {
    super(...options);
    parent.dispatchEvent(new CustomEvent("worker", { detail: this }));
  }
};
