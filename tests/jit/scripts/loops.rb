def inner(count)
  sum = 0
  sum = (sum * 31 + (count -= 1)) & 0xffff while count > 0
  sum
end

def outer
  20_000.times { inner(3000) }
end

outer
