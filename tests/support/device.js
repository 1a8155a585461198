// Stands ahead of dist/engine.js. It reports what the engine asks of WebGPU, and imitates other devices, as the
// `DEVICE` that the test puts ahead of this says.
{
  const { agent, broken, f16, subgroups, hangs } = self.DEVICE;
  const report = (message) => new BroadcastChannel("device").postMessage(message);
  const define = (object, name, value) => Object.defineProperty(object, name, { get: () => value });
  if (agent) define(WorkerNavigator.prototype, "userAgent", agent);
  if (subgroups) {
    define(GPUAdapterInfo.prototype, "subgroupMinSize", subgroups[0]);
    define(GPUAdapterInfo.prototype, "subgroupMaxSize", subgroups[1]);
  }

  // With `f16`, the adapter claims Safari's features. Its shaders are reported as written, but compute nonsense.
  if (f16) {
    const features = new Set(["shader-f16"]);
    for (const { prototype } of [GPUAdapter, GPUDevice]) define(prototype, "features", features);
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = function (wanted) {
      return requestDevice.call(this, { ...wanted, requiredFeatures: [] });
    };
    const { createComputePipeline, createComputePipelineAsync, createBindGroup } = GPUDevice.prototype;
    const empty = (gpu) => {
      const module = createShaderModule.call(gpu, { code: "@compute @workgroup_size(1) fn main() {}" });
      return { layout: "auto", compute: { module } };
    };
    Object.assign(GPUDevice.prototype, {
      createComputePipeline() {
        return createComputePipeline.call(this, empty(this));
      },
      createComputePipelineAsync() {
        return createComputePipelineAsync.call(this, empty(this));
      },
      createBindGroup() {
        return createBindGroup.call(this, {
          layout: this.createBindGroupLayout({ entries: [] }),
          entries: [],
        });
      },
    });
  }

  const { createShaderModule } = GPUDevice.prototype;
  GPUDevice.prototype.createShaderModule = function ({ label = "", code }) {
    report({ label, code });
    const refused = broken && new RegExp(broken).test(label);
    return createShaderModule.call(this, { label, code: refused ? "refused" : f16 ? "" : code });
  };

  const { submit, onSubmittedWorkDone } = GPUQueue.prototype;
  let [inFlight, most] = [0, 0];
  GPUQueue.prototype.submit = function (commands) {
    submit.call(this, commands);
    if (![...commands].length) return;
    if (++inFlight > most) report({ inFlight: ++most });
    onSubmittedWorkDone.call(this).then(() => inFlight--);
  };
  if (hangs) {
    GPUQueue.prototype.onSubmittedWorkDone = function () {
      return most ? new Promise(() => {}) : onSubmittedWorkDone.call(this);
    };
    const { setInterval } = self;
    self.setInterval = (tick, delay) => setInterval(tick, delay / 100);
  }
}
