// Streams and events. A device's streams are all one queue; see `context::work`.
#include "context.hpp"

#include <ferry/runtime/backend/backend.hpp>

using namespace ferry::detail;
using namespace ferry::detail::cuda;

struct CUevent_st {
  unsigned flags;
  int device = 0;
  std::shared_ptr<const marker> recorded{}; ///< Null until it is.
};

namespace {

/// Unlike an error, this code is not remembered.
cudaError_t ready_if(auto is_done) {
  bool done = false;
  const cudaError_t status = guarded([&] { done = is_done(); });
  return status == cudaSuccess && !done ? cudaErrorNotReady : status;
}

const CUevent_st& checked(cudaEvent_t event) {
  require(event, cudaErrorInvalidResourceHandle);
  return *event;
}

} // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return guarded([&] {
    require(stream);
    *stream = new CUstream_st{current_context().number, flags};
  });
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* end : {least, greatest})
    if (end) *end = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return guarded([&] {
    require(flags);
    *flags = is_default(stream) ? cudaStreamDefault : stream->flags;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return guarded([&] {
    require(!is_default(stream), cudaErrorInvalidResourceHandle);
    delete stream;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return guarded([&] { context_of(stream).work.wait(); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return ready_if([&] {
    context& own = context_of(stream);
    // A new marker takes a moment to pass even on an idle device.
    const std::shared_ptr<const marker> end = mark_queue(access::state(own.work));
    const auto patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (!end->is_done())
      if (std::chrono::steady_clock::now() > patience) return false;
    own.work.wait();
    return true;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return guarded([&] {
    if (checked(event).recorded && event->device != context_of(stream).number) context_of(event->device).work.wait();
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned) {
  if (!callback) return last_error() = cudaErrorInvalidValue;
  callback(stream, cudaStreamSynchronize(stream), data);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t status = function ? cudaStreamSynchronize(stream) : last_error() = cudaErrorInvalidValue;
  if (status == cudaSuccess) function(data);
  return status;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return guarded([&] {
    require(event);
    *event = new CUevent_st{flags, current_context().number};
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return guarded([&] { delete &checked(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return guarded([&] {
    const context& own = context_of(stream);
    require(checked(event).device == own.number, cudaErrorInvalidResourceHandle);
    event->recorded = mark_queue(access::state(own.work));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return ready_if([&] { return !checked(event).recorded || event->recorded->is_done(); });
}

// Only a wait for the whole queue brings its failures and its output.
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return guarded([&] {
    if (checked(event).recorded) context_of(event->device).work.wait();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ready_if([&] {
    require(milliseconds);
    for (cudaEvent_t one : {start, end})
      require(checked(one).recorded && (one->flags & cudaEventDisableTiming) == 0 && one->device == start->device,
              cudaErrorInvalidResourceHandle);
    if (!start->recorded->is_done() || !end->recorded->is_done()) return false;
    *milliseconds = std::chrono::duration<float, std::milli>(end->recorded->time() - start->recorded->time()).count();
    return true;
  });
}
