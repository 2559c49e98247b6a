#!/bin/sh
# A worker for sluice work: it gets one order on standard input, and its exit status says what became of it.
order=$(cat)
case $order in
*'"address"'*) echo "$order" >>shipped.txt ;;
*) echo "the order has no address" >&2 && exit 65 ;; # 65 rejects it; any other failure would be retried
esac
