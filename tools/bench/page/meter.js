// Counts the bytes of the GPU buffers that this worker holds, and tells the bench page.
const channel = new BroadcastChannel("bench-gpu");
const sizes = new WeakMap();
let bytes = 0;
let peak = 0;

if (self.GPUDevice) {
  const { createBuffer } = GPUDevice.prototype;
  const { destroy } = GPUBuffer.prototype;
  GPUDevice.prototype.createBuffer = function (descriptor) {
    const buffer = createBuffer.call(this, descriptor);
    sizes.set(buffer, descriptor.size);
    bytes += descriptor.size;
    peak = Math.max(peak, bytes);
    return buffer;
  };
  GPUBuffer.prototype.destroy = function () {
    bytes -= sizes.get(this) ?? 0;
    sizes.delete(this);
    destroy.call(this);
  };
}
// The thread that computes a reference on the CPU has nothing to tell.
channel.onmessage = ({ data }) => data || !peak || channel.postMessage({ bytes, peak });
