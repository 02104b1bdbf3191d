// A hot loop, under a callback from native code, and a sleep under JavaScript.
function spin(ms) {
    const end = Date.now() + ms;
    let sum = 0;
    while (Date.now() < end) {
        for (let i = 0; i < 200000; i++) sum = (sum * 31 + i) | 0;
    }
    return sum;
}

function revive(key, value) {
    return spin(30) + value;
}

function nap() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
}

function main() {
    for (let i = 0; i < 20; i++) JSON.parse("1", revive);
    nap();
}

main();
