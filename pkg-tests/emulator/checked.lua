-- Tables, strings, errors, coroutines and the collector, often enough for their code to be translated.
local words, failures = {}, 0
for i = 1, 20000 do words[i] = string.format("%5.2f %s", i / 7, tostring(i % 13)):gsub("%d$", "x"):upper() end
table.sort(words)
for i = 1, 2000 do
  local next_word = coroutine.wrap(function() coroutine.yield(words[i]) error("done") end)
  if next_word() and not pcall(next_word) then failures = failures + 1 end
end
collectgarbage()
print(#words, failures)
