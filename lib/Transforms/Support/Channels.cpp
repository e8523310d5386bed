#include "tile/Transforms/Channels.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace tile;

static SmallVector<Channel> channelsOf(scf::WhileOp loop) {
  SmallVector<Channel> channels;
  for (auto [init, yielded, argument] :
       llvm::zip(loop->getOpOperands(), loop.getYieldOp()->getOpOperands(),
                 loop.getBeforeArguments()))
    channels.push_back({{&init, &yielded}, {argument}});

  size_t numInits = channels.size();
  for (auto [passed, argument, result] :
       llvm::zip(loop.getConditionOp().getArgsMutable(),
                 loop.getAfterArguments(), loop.getResults())) {
    // A value that one region only hands on needs no second buffer.
    OpOperand *operand = &passed;
    Value after = argument;
    auto *partner = std::find_if(channels.begin(), channels.begin() + numInits,
                                 [&](Channel &channel) {
                                   return channel.sinks.size() == 1 &&
                                          (channel.sinks[0] == operand->get() ||
                                           channel.sources[1]->get() == after);
                                 });
    Channel &channel = partner == channels.begin() + numInits
                           ? channels.emplace_back()
                           : *partner;
    channel.sources.push_back(operand);
    channel.sinks.append({after, result});
  }
  return channels;
}

SmallVector<Channel> tile::findChannels(Operation *op) {
  SmallVector<Channel> channels;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    channels = channelsOf(loop);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    for (auto [init, yielded, argument, result] : llvm::zip(
             loop.getInitArgsMutable(), loop.getBody()->back().getOpOperands(),
             loop.getRegionIterArgs(), loop.getResults()))
      channels.push_back({{&init, &yielded}, {argument, result}});
  if (auto branch = dyn_cast<scf::IfOp>(op))
    for (OpResult result : branch.getResults()) {
      unsigned i = result.getResultNumber();
      channels.push_back({{&branch.thenYield()->getOpOperand(i),
                           &branch.elseYield()->getOpOperand(i)},
                          {result}});
    }
  return channels;
}
